"""One version of one Python file, parsed."""

import ast
import copy
import pickle
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from importlib.util import decode_source

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef


@dataclass
class Module:
    """A file that is absent, or that does not parse, reads as an empty module."""

    lines: list[str] = field(default_factory=list)
    tree: ast.Module = field(default_factory=lambda: ast.Module([], []))
    parsed: bool = True

    @classmethod
    def parse(cls, content: bytes) -> "Module":
        lines: list[str] = []
        try:
            lines = decode_source(content).split("\n")
            with warnings.catch_warnings(action="ignore"):
                return cls(lines, ast.parse(content))
        except (SyntaxError, ValueError, LookupError, RecursionError, MemoryError):
            return cls(lines, parsed=False)

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        """Give the functions and classes outside any function, by names such as `Cart.add`."""
        return dict(_definitions(self.tree, ""))

    @cached_property
    def functions(self) -> dict[str, Function]:
        return {name: node for name, node in self.definitions.items() if isinstance(node, Function)}

    @cached_property
    def constants(self) -> dict[str, ast.expr]:
        """Give what is assigned at the top of the module and of its classes, by bare name."""
        classes = [node for node in self.definitions.values() if isinstance(node, ast.ClassDef)]
        found: dict[str, ast.expr] = {}
        for node in [*self.tree.body, *(node for owner in classes for node in owner.body)]:
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                found |= {name: node.value for target in targets for name in names_in(target)}
        return found

    @cached_property
    def _parents(self) -> dict[ast.AST, ast.AST]:
        return {child: n for n in ast.walk(self.tree) for child in ast.iter_child_nodes(n)}

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """Yield what encloses a node, innermost first."""
        while node in self._parents:
            node = self._parents[node]
            yield node

    def scope_of(self, node: ast.AST) -> str:
        """Name the definitions that enclose a node; at the top of the module, nothing."""
        names = [outer.name for outer in self.ancestors(node) if isinstance(outer, Definition)]
        return ".".join(reversed(names))

    @cached_property
    def aliases(self) -> dict[str, str]:
        """Give the dotted name behind each name that an import binds."""
        found: dict[str, str] = {}
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Import):
                found |= {alias.asname: alias.name for alias in node.names if alias.asname}
            elif isinstance(node, ast.ImportFrom) and node.module:
                found |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
        return found

    def resolve(self, node: ast.AST) -> str:
        """Give the dotted name that an expression stands for, seen through imports."""
        if isinstance(node, ast.Attribute):
            return f"{self.resolve(node.value)}.{node.attr}"
        return self.aliases.get(node.id, node.id) if isinstance(node, ast.Name) else ""


def _definitions(parent: ast.AST, prefix: str) -> Iterator[tuple[str, Definition]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, Definition):
            # A property's setter shares its getter's name.
            roles = {last_name(decorator) for decorator in node.decorator_list}
            role = "".join(f".{name}" for name in roles & {"setter", "deleter"})
            yield prefix + node.name + role, node
            if isinstance(node, ast.ClassDef):
                yield from _definitions(node, f"{prefix}{node.name}.")
        elif not isinstance(node, ast.expr):
            yield from _definitions(node, prefix)


def last_name(node: ast.AST | None) -> str:
    """Give `c` for each of `c`, `a.b.c` and `a.b.c()`."""
    if isinstance(node, ast.Call):
        return last_name(node.func)
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def names_in(node: ast.AST) -> set[str]:
    """Give every name and attribute that is mentioned."""
    return {last_name(n) for n in ast.walk(node) if isinstance(n, ast.Name | ast.Attribute)}


def parameters(function: Function | ast.Lambda) -> list[ast.arg]:
    return [*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs]


def is_public(name: str) -> bool:
    return not any(part.startswith("_") for part in name.split("."))


def is_prose(node: ast.AST) -> bool:
    """Tell a docstring, or `...`, from a statement that does something."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def own_nodes(parent: ast.AST) -> Iterator[ast.AST]:
    """Walk a function without entering those that it defines."""
    for node in ast.iter_child_nodes(parent):
        yield node
        if not isinstance(node, Definition | ast.Lambda):
            yield from own_nodes(node)


def returns_of(function: Function) -> list[ast.Return]:
    """Give the `return` statements that carry a value."""
    return [
        node
        for node in own_nodes(function)
        if isinstance(node, ast.Return) and node.value and ast.unparse(node.value) != "None"
    ]


def is_pure(function: Function) -> bool:
    """Tell whether a function seems to have no effect but its result."""
    for node in ast.walk(function):
        stores = isinstance(node, ast.Attribute | ast.Subscript) and type(node.ctx) is not ast.Load
        if stores or (isinstance(node, ast.Expr) and not is_prose(node)):
            return False
    return not any(ast.unparse(node.value or node).isidentifier() for node in returns_of(function))


def literals_in(node: ast.AST) -> list[object]:
    """Give the literal values that are written in a node, signs included and docstrings not."""
    if is_prose(node):
        return []
    match node:
        case ast.Constant(value):
            return [value]
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
            return [-value]
    return [value for child in ast.iter_child_nodes(node) for value in literals_in(child)]


@lru_cache(maxsize=2048)
def meaning(node: ast.AST, *, names: bool = True) -> str:
    """Give a text that is equal for code that differs only in layout, prose and annotations.

    A definition's own name is left out, and without `names` so is every other.
    """
    node = bare(node)
    if isinstance(node, Definition):
        node.name = ""
    for part in () if names else ast.walk(node):
        _forget_names(part)
    return ast.dump(node)


def bare(node: ast.AST) -> ast.AST:
    """Give a copy without docstrings and annotations."""
    copied: ast.AST = pickle.loads(pickle.dumps(node))  # far faster than deepcopy
    for part in ast.walk(copied):
        if isinstance(part, Definition | ast.Module):
            part.body = [line for line in part.body if not is_prose(line)] or [ast.Pass()]
        if isinstance(part, ast.arg):
            part.annotation = None
        elif isinstance(part, Function):
            part.returns = None
        elif isinstance(part, ast.AnnAssign):
            part.annotation = ast.Constant(None)
    return copied


def replaced(root: ast.AST, old: ast.AST, new: ast.AST) -> str:
    """Give the source of `root`, with one node in place of another."""
    return ast.unparse(ast.fix_missing_locations(copy.deepcopy(root, {id(old): new})))


def _forget_names(node: ast.AST) -> None:
    match node:
        case ast.Name():
            node.id = ""
        case ast.Attribute():
            node.attr = ""
        case ast.arg() | ast.keyword():
            node.arg = ""
        case ast.ImportFrom():
            node.module, node.names = "", []
        case ast.Call(_, [first, *others]) if last_name(node) in ("patch", "object", "setattr"):
            # A mock's target is a name, though it is written as a text.
            for target in (first, *others[: not isinstance(first, ast.Constant)]):
                if isinstance(target, ast.Constant):
                    target.value = ""
