"""Reads a file of settings into a pydantic model, or refuses it with the place and the cause.

pydantic is slow to load, so code that the server runs at start imports this module late.
"""

import difflib
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from guardrails.refusals import InvalidError, LimitError

LONGEST = 100_000  # characters, both as written and with every alias written out
MOST_ALIASES = 500
DEEPEST = 50

Path = Sequence[str | int]  # the keys and positions that lead to a value

_QUOTE_IT = "If this is text, put it in quotes."
_WORDING = {
    "bool_type": "must be true or false",
    "dict_type": "must be a mapping of keys to values",
    "finite_number": "must be a finite number",
    "float_type": "must be a number",
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "int_type": "must be a whole number",
    "invalid-json-value": "must be text, a number, true, false, null, a list or a mapping",
    "less_than_equal": "must be at most {le}",
    "list_type": "must be a list",
    "literal_error": "must be {expected}",
    "model_type": "must be a mapping of keys to values",
    "string_pattern_mismatch": "must match {pattern}",
    "string_too_long": "may have {max_length:,} characters at most",
    "string_too_short": "must not be empty",
    "string_type": "must be text",
    "too_long": "may have {max_length:,} items at most",
    "too_short": "must not be empty",
}


class UnknownKeyError(ValueError):
    def __init__(self, key: Any, valid: Sequence[str]) -> None:
        close = difflib.get_close_matches(str(key)[:64].lower(), valid, n=1)
        advice = f"Did you mean {close[0]!r}?" if close else f"Valid: {', '.join(valid)}."
        super().__init__(f"has the unknown key {key!r:.66}. {advice}")
        self.key = key


class Shape(BaseModel):
    """A mapping in a document. It takes no unknown key, and converts no value to another type.

    A validator raises ValueError with a whole sentence, which is shown as it is.
    """

    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, value: Any) -> Any:
        valid = [field.alias or name for name, field in cls.model_fields.items()]
        for key in value if isinstance(value, dict) else ():
            if key not in valid:
                raise UnknownKeyError(key, valid)
        return value


def first_problem(error: ValidationError) -> tuple[Path, str]:
    """Where the first mistake is, and a sentence such as "rules[2].then must be text, not 5."."""
    problem = error.errors(include_url=False)[0]
    path, context = problem["loc"], problem.get("ctx", {})
    if isinstance(cause := context.get("error"), UnknownKeyError):
        return (*path, cause.key), f"{_spell(path)} {cause}"
    if isinstance(cause, ValueError):
        return path, str(cause)
    if problem["type"] == "missing":
        return path, f"{_spell(path[:-1])} lacks {path[-1]}."
    wording = _WORDING.get(problem["type"])
    demand = wording.format(**context) if wording else f"is wrong ({problem['msg']})"
    given = problem["input"]
    if given is None:
        return path, f"{_spell(path)} {demand}, but has no value."
    shown = "" if isinstance(given, list | dict) or given == "" else f", not {given!r:.60}"
    return path, f"{_spell(path)} {demand}{shown}."


def _spell(path: Path) -> str:
    """Positions count from 1, as a person counts them."""
    steps = (f"[{step + 1}]" if isinstance(step, int) else f".{step:.64}" for step in path)
    return "".join(steps).removeprefix(".") or "The file"


S = TypeVar("S", bound=Shape)


class YamlDocument(Generic[S]):
    """`value` is the checked content. `refusal` gives a mistake that is found later its line."""

    def __init__(self, text: str, shape: type[S], *, longest: int = LONGEST) -> None:
        if len(text) > longest:
            raise LimitError(f"It may have {longest:,} characters at most, not {len(text):,}.")
        self._root, content = _load(text, longest)
        try:
            self.value = shape.model_validate(content)
        except ValidationError as error:
            raise self.refusal(*first_problem(error)) from None

    def refusal(self, path: Path, cause: str) -> InvalidError:
        return InvalidError(f"Line {self.line(path)}: {cause}")

    def line(self, path: Path) -> int:
        """The line of the value at `path`, or else of the nearest thing that holds it."""
        node = place = self._root
        for step in path:
            if isinstance(node, yaml.MappingNode):
                found = [pair for pair in node.value if pair[0].value == str(step)]
                place, node = found[-1] if found else (place, node)
            elif isinstance(node, yaml.SequenceNode) and step in range(len(node.value)):
                place = node = node.value[step]
        return int(place.start_mark.line) + 1


def _load(text: str, longest: int) -> tuple[yaml.Node, Any]:
    try:
        loader = _Loader(text, longest)
        root = loader.get_single_node()
        if root is None:
            raise InvalidError("It is empty.")
        return root, loader.construct_document(root)
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InvalidError(f"Line {line}: U+{error.character:04X} is not text.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = ", ".join(filter(None, [error.context, error.problem]))
        raise InvalidError(f"Line {line}: This is not YAML: {cause}. {_QUOTE_IT}") from None


class _Loader(yaml.SafeLoader):
    def __init__(self, text: str, longest: int) -> None:
        super().__init__(text)
        self.longest = longest
        self.size = self.aliases = self.depth = 0
        self.sizes: dict[int, int] = {}  # by the id of each finished node

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        at = f"Line {event.start_mark.line + 1}:"
        if getattr(event, "tag", None) == "!":
            # YAML would drop the "!" of `when: ! urgent`, which reverses the condition.
            raise InvalidError(f"{at} YAML ignores a ! at the start of a value. {_QUOTE_IT}")
        if self.depth >= DEEPEST:
            raise LimitError(f"{at} Values may be nested {DEEPEST} deep at most.")
        size_before = self.size
        self.depth += 1
        node: yaml.Node = super().compose_node(parent, index)
        self.depth -= 1
        if isinstance(event, yaml.AliasEvent):
            self._count_alias(node, at)
            return node
        if isinstance(node, yaml.MappingNode):
            _refuse_repeated_keys(node)
        self.size += len(node.value) or 1
        self.sizes[id(node)] = self.size - size_before
        return node

    def _count_alias(self, node: yaml.Node, at: str) -> None:
        if id(node) not in self.sizes:
            raise InvalidError(f"{at} An alias may not stand inside the value that it names.")
        self.aliases += 1
        self.size += self.sizes[id(node)]
        if self.aliases > MOST_ALIASES:
            raise LimitError(f"{at} There may be {MOST_ALIASES} aliases at most.")
        if self.size > self.longest:
            raise LimitError(
                f"{at} With its aliases written out, it is over {self.longest:,} characters."
            )

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError):  # PyYAML's errors for 2025-13-45
            raise InvalidError(
                f"Line {node.start_mark.line + 1}: {node.value!r:.40} is not a valid "
                f"{node.tag.rpartition(':')[2]}. {_QUOTE_IT}"
            ) from None


def _refuse_repeated_keys(mapping: yaml.MappingNode) -> None:
    """YAML would keep the last of them, and say nothing."""
    seen = set()
    for key, _ in mapping.value:
        if isinstance(key, yaml.ScalarNode):
            if key.value in seen:
                line = key.start_mark.line + 1
                raise InvalidError(f"Line {line}: This mapping repeats a key: {key.value!r:.66}.")
            seen.add(key.value)
