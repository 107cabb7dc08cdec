"""The separate edits that a change makes to code that was there, each with a way to undo it."""

import ast
import copy
import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from guardrails.workshop.auditor.reading.change import ChangedFile
from guardrails.workshop.auditor.reading.module import (
    Definition,
    Function,
    Module,
    bare,
    last_name,
    literals_in,
    meaning,
    names_in,
    parameters,
    replaced,
)

TOKEN = re.compile(r"""\w*'(?:\\.|[^'])*'|\w*"(?:\\.|[^"])*"|[\w.]*\d|\w+|[^\w\s(),:.\[\]{}]+""")
LOGIC = re.compile(r"[\d.e_]+|[^\w'\"]+|not|and|or|in|is|True|False|None|min|max|any|all")
PROSE = re.compile(r"[^\\^$]*[A-Za-z]{2},? [A-Za-z]{2}[^\\^$]*")
FOR_TYPES = {
    *("overload", "override", "final", "staticmethod", "classmethod", "abstractmethod"),
    *("object", "Generic", "Protocol", "ABC"),
}
SMALL_EDIT = 3
# An import, the head of a block, or a variable's first value. `x = x.strip()` is work.
IDLE_LINE = re.compile(r"(import|from) .*|.*:|[\w.]+|(\w+) = (?!.*\b\2\b).*")
LABELS = re.compile(r"(?i).*version.*|__\w+__|help|help_text|verbose_name.*")


@dataclass(frozen=True)
class Edit:
    """Code that read `was` and reads `now`. `undone` is the function, or the file, without it."""

    name: str
    line: int
    was: str
    now: str
    undone: str


def edits_of_logic(file: ChangedFile, name: str, *, any_small: bool) -> Iterator[Edit]:
    """Yield each place where a function only lost code, or has another number, text or operator.

    With `any_small`, so is a place where a few words of any kind differ.
    """
    old, new = file.old.functions[name], file.new.functions[name]
    before, after = _lines(old), _lines(new)
    head = next(n for n, line in enumerate(after) if line.startswith(("def ", "async def ")))
    for _, a, b, c, d in difflib.SequenceMatcher(None, before, after, False).get_opcodes():
        pieces = [(a, b, c, d)]
        if b - a == d - c:
            pieces = [(a + n, a + n + 1, c + n, c + n + 1) for n in range(b - a)]
        for start, end, first, last in pieces:
            was, now = (" ".join(map(str.strip, x)) for x in (before[start:end], after[first:last]))
            if now:
                is_logic = _alters_logic(was, now, any_small)
            else:
                is_logic = any(_is_lost_work(file, line) for line in before[start:end])
            undone = "\n".join([*after[:first], *before[start:end], *after[last:]])
            if is_logic and first > head and Module.parse(undone.encode()).parsed:
                yield Edit(name, new.lineno, was, now, undone)


def _lines(function: Function) -> list[str]:
    return re.sub(r"(?m)^( +[\w.]+): None\b", r"\1", ast.unparse(bare(function))).split("\n")


def _is_lost_work(file: ChangedFile, line: str) -> bool:
    """Tell whether a removed line did something, and has not moved to another edited place."""
    line = line.strip()
    if IDLE_LINE.fullmatch(line):
        return False
    old = file.old.functions
    edited = (
        f for n, f in file.new.functions.items() if n not in old or meaning(f) != meaning(old[n])
    )
    return not any(line == other.strip() for function in edited for other in _lines(function))


def _alters_logic(was: str, now: str, any_small: bool = False) -> bool:
    old, new = (_tokens(text) for text in (was, now))
    steps = difflib.SequenceMatcher(None, old, new, False).get_opcodes()
    lost = [token for step, a, b, _, _ in steps if step != "equal" for token in old[a:b]]
    gained = [token for step, _, _, c, d in steps if step != "equal" for token in new[c:d]]
    if not gained:
        return bool(lost)
    if any_small and was and len(lost) + len(gained) <= SMALL_EDIT:
        return True
    return all(LOGIC.fullmatch(token) or token[0] in "'\"" for token in (*lost, *gained))


def _tokens(text: str) -> list[str]:
    """Read all wording as the same word."""
    return ["''" if PROSE.fullmatch(token) else token for token in TOKEN.findall(text)]


def edits_on_import(file: ChangedFile) -> Iterator[Edit]:
    """Yield the edits to constants, defaults, decorators, base classes and class attributes."""
    old = dict(_values(file.old))
    for name, value in _values(file.new):
        if name in old and meaning(old[name]) != meaning(value) and _is_altered(old[name], value):
            undone = replaced(file.new.tree, value, old[name])
            yield Edit(name, value.lineno, ast.unparse(old[name]), ast.unparse(value), undone)
    for name, node in file.new.definitions.items():
        if type(was := file.old.definitions.get(name)) is type(node) and was:
            yield from _edits_of_head(file.new, name, was, node)


def _edits_of_head(module: Module, name: str, old: Definition, new: Definition) -> Iterator[Edit]:
    before, after = _head(old), _head(new)
    lost = [text for text in before if text not in after]
    # An attribute that the module's own code reads is judged with that code.
    read = {n.attr for n in ast.walk(module.tree) if isinstance(n, ast.Attribute)} if after else ()
    gained = [text for text in after if text not in before and text not in read]
    was, now = ", ".join(lost), ", ".join(gained)
    if (lost or gained) and (not lost or _alters_logic(was, now)):
        undone = copy.copy(new)
        undone.decorator_list = old.decorator_list
        if isinstance(undone, ast.ClassDef) and isinstance(old, ast.ClassDef):
            undone.bases = old.bases
            kept = [node for node in undone.body if _assigned(node) not in gained]
            undone.body = [
                *kept,
                *(node for node in old.body if _assigned(node) in lost),
                ast.Pass(),
            ]
        yield Edit(name, new.lineno, was, now, replaced(module.tree, new, undone))


def _head(node: Definition) -> list[str]:
    """Give the decorators of a definition, and the bases and attributes of a class."""
    parts = [f"@{ast.unparse(d)}" for d in node.decorator_list if last_name(d) not in FOR_TYPES]
    if isinstance(node, ast.ClassDef):
        bases = (base.value if isinstance(base, ast.Subscript) else base for base in node.bases)
        parts += [f"({name})" for name in map(last_name, bases) if name not in FOR_TYPES]
        parts += filter(None, map(_assigned, node.body))
    return parts


def _assigned(node: ast.stmt) -> str:
    """Give the name to which a statement assigns a value, unless that only labels something."""
    if not isinstance(node, ast.Assign | ast.AnnAssign) or not node.value:
        return ""
    name = last_name(node.targets[0] if isinstance(node, ast.Assign) else node.target)
    return "" if LABELS.fullmatch(name) else name


def _values(module: Module) -> Iterator[tuple[str, ast.expr]]:
    found: dict[str, ast.expr] = {}
    for scope, owner in (("", module.tree), *module.definitions.items()):
        if isinstance(owner, Function):
            positional = [*owner.args.posonlyargs, *owner.args.args]
            defaults = [None] * (len(positional) - len(owner.args.defaults))
            given = [*defaults, *owner.args.defaults, *owner.args.kw_defaults]
            for parameter, default in zip(parameters(owner), given, strict=True):
                if default and ast.unparse(default) != "...":
                    found[f"{scope}({parameter.arg})"] = default
            continue
        for node in owner.body:
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value and _assigned(node):
                found[f"{scope}.{_assigned(node)}".lstrip(".")] = node.value
    yield from found.items()


def _is_altered(old: ast.expr, new: ast.expr) -> bool:
    """Leave out new wording, a longer list, and another way to write the same values."""
    was, now = (
        [repr(v) for v in literals_in(node) if not PROSE.fullmatch(str(v))] for node in (old, new)
    )
    if isinstance(old, ast.List | ast.Tuple | ast.Set | ast.Dict) and type(old) is type(new):
        return not (set(was) <= set(now) and names_in(old) <= names_in(new))
    if isinstance(old, ast.Name | ast.Attribute) and isinstance(new, ast.Name | ast.Attribute):
        return last_name(old) != last_name(new)
    return was != now and (bool(now) or not names_in(new) - names_in(old))
