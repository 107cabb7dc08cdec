"""A model's guards as a field of a form: one sentence to a line."""

import re
from typing import Any

from django.core.exceptions import ValidationError

from guardrails.rules.guards import read_guards
from guardrails.rules.numbers import Direction, exact
from hydra_console.web.forms import Lines

SENTENCE = re.compile(
    r"(?P<metric>.{1,200}?)(?: on (?P<slice>.{1,200}))? may (?P<way>fall|rise) by "
    r"(?P<amount>\d*\.?\d+) ?(?P<percent>%)?\.?"
)
EXAMPLES = "“latency may rise by 10%” or “accuracy on safety may fall by 0.02”"


class GuardLines(Lines):
    def __init__(self) -> None:
        super().__init__("Guards", f"A candidate that breaks one loses. Such as {EXAMPLES}.")
        self.widget.attrs["rows"] = 4

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(str, read_guards(value))) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[Any]:
        """A line that was left alone keeps its guard, whose metric may have “on” in its name."""
        stored = self.initial or []
        unchanged = dict(zip(map(str, read_guards(stored)), stored, strict=True))
        return [unchanged.get(line) or _guard(line) for line in super().clean(value)]


def _guard(line: str) -> dict[str, Any]:
    if not (said := SENTENCE.fullmatch(line)):
        raise ValidationError(f"“{line[:80]}” is not understood. Write it like {EXAMPLES}.")
    amount = float(said["amount"][:40])
    return {
        "metric": said["metric"],
        **({"slice": said["slice"]} if said["slice"] else {}),
        "direction": (Direction.HIGHER if said["way"] == "fall" else Direction.LOWER).value,
        **({"share": float(exact(amount) / 100)} if said["percent"] else {"tolerance": amount}),
    }
