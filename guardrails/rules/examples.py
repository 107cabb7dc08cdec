"""Examples as a caller sends them: both versions' scores on each, checked before any is used."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from guardrails.refusals import InvalidError, LimitError
from guardrails.rules.numbers import require_number
from guardrails.rules.text import require_line

MOST_EXAMPLES = 50_000
MOST_METRICS = 20
MOST_SLICES = 100
FIELDS = ("id", "candidate", "champion", "slice", "group")


class Example(NamedTuple):
    id: str
    candidate: dict[str, float]
    champion: dict[str, float]
    slice: str  # empty if it has none
    group: str  # its id, if it has none


def read_examples(given: Any) -> list[Example]:
    """Sorted by id, so that their order changes nothing."""
    if not isinstance(given, list) or not given:
        raise InvalidError("`examples` must be a list that holds at least one example.")
    require_few_enough(len(given), MOST_EXAMPLES, "examples")
    examples: dict[str, Example] = {}
    metrics: set[str] = set()
    for number, fields in enumerate(given, 1):
        example = _read_example(fields, f"example {number}")
        if examples.setdefault(example.id, example) is not example:
            raise InvalidError(f"The id {example.id!r} is repeated, in example {number}.")
        for metric in example.candidate.keys() - metrics:
            metrics.add(require_line(metric, f"A metric's name in example {number}"))
            require_few_enough(len(metrics), MOST_METRICS, "metrics")
    slices = {example.slice for example in examples.values()} - {""}
    require_few_enough(len(slices), MOST_SLICES, "slices")
    return [examples[id] for id in sorted(examples)]


def require_few_enough(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise LimitError(f"An evaluation may have {limit:,} {what} at most. This one has more.")


def _read_example(fields: Any, where: str) -> Example:
    if not isinstance(fields, Mapping):
        raise InvalidError(f"In {where}: expected an object with id, candidate and champion.")
    if unknown := sorted(fields.keys() - FIELDS):
        raise InvalidError(
            f"In {where}: unknown field {unknown[0]!r:.80}. The valid ones: {', '.join(FIELDS)}."
        )
    id = _name(fields.get("id"), f"The id of {where}")
    candidate, champion = (_scores(fields, side, id) for side in ("candidate", "champion"))
    if lone := sorted(candidate.keys() ^ champion.keys()):
        side = "candidate" if lone[0] in candidate else "champion"
        raise InvalidError(f"In the example {id!r}, only the {side} has {lone[0]!r:.80}.")
    slice, group = (
        "" if fields.get(name) in (None, "") else _name(fields[name], f"The {name} of {where}")
        for name in ("slice", "group")
    )
    return Example(id, candidate, champion, slice, group or id)


def _name(value: Any, what: str) -> str:
    if type(value) not in (str, int):
        raise InvalidError(f"{what} must be a text or a whole number, not {value!r:.40}.")
    return require_line(str(value), what)


def _scores(fields: Mapping[str, Any], side: str, id: str) -> dict[str, float]:
    scores = fields.get(side)
    if not isinstance(scores, Mapping) or not scores:
        raise InvalidError(
            f'The example {id!r} has no scores of the {side}. Give them as {{"accuracy": 1}}.'
        )
    require_few_enough(len(scores), MOST_METRICS, "metrics")
    try:
        return {metric: require_number(score, metric) for metric, score in scores.items()}
    except InvalidError as error:
        raise InvalidError(f"In the example {id!r}, the {side}'s {error!s:.200}") from None
