"""The manual's list of the kinds of event, made from their declarations."""

from itertools import groupby
from pathlib import Path

from guardrails.rules.events import KINDS

PAGE = Path(__file__).parents[2] / "docs/events.md"


def page():
    introduction = PAGE.read_text().partition("| Prefix |")[0]
    kinds = groupby(
        sorted(kind.split(".", 1) for kind in KINDS if "." in kind), key=lambda kind: kind[0]
    )
    rows = (
        f"| `{prefix}.` | {', '.join(f'`{name}`' for _, name in names)} |\n"
        for prefix, names in kinds
    )
    return f"{introduction}| Prefix | Kinds |\n|---|---|\n{''.join(rows)}"
