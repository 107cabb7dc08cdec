"""The logs of Inspect, as `.eval` or as `.json`."""

import io
import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

from pydantic import BaseModel, ValidationError

from guardrails.refusals import InvalidError, LimitError
from hydra_console.spreadsheets.columns import quoted
from hydra_console.spreadsheets.results.rows import (
    MAX_BYTES,
    Results,
    Row,
    Wanted,
    find_fields,
    labels,
    names_in,
)

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

# Correct, partly correct, incorrect and no answer; then the words that Inspect also scores.
GRADES = {"C": 1, "P": 0.5, "I": 0, "N": 0, "yes": 1, "true": 1, "no": 0, "false": 0}


class Score(BaseModel):
    value: Any


class Sample(BaseModel):
    id: int | str
    epoch: int = 1
    scores: dict[str, Score] | None = None
    metadata: dict[str, Any] | None = None


class Log(BaseModel):
    status: str
    samples: list[Sample] | None = None


def open_archive(data: bytes) -> dict[str, Any]:
    """An `.eval` file in the shape of a `.json` log, without the transcripts."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            header, samples = (_member(archive, name) for name in ("header", "summaries"))
            return {**header, "samples": samples}
    except LimitError:
        raise
    except KeyError:
        raise InvalidError(
            "It is a zip archive, but no finished log of Inspect. Save a workbook as CSV."
        ) from None
    except Exception as error:
        raise InvalidError(f"It is a damaged archive: {error!s:.100}.") from None


def read_log(document: Mapping[str, Any], wanted: Wanted) -> Results:
    """A sample that ran in several epochs gets the mean of its scores."""
    try:
        log = Log.model_validate(document)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise InvalidError(f"It is a log of Inspect with no usable {quoted(place)}.") from None
    if log.status != "success":
        raise InvalidError(f"Its run did not finish: its status is {quoted(log.status)}.")
    if not log.samples:
        raise InvalidError("It holds no sample. Run Inspect without --no-log-samples.")
    names = names_in(sample.metadata or {} for sample in log.samples)
    results = Results("Inspect", find_fields(["id", *names], wanted))
    seen: set[tuple[str, int]] = set()
    epochs: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for sample in log.samples:
        where = f"The sample {quoted(str(sample.id))}"
        if not sample.scores:
            raise InvalidError(f"{where} was not scored.")
        values = {**(sample.metadata or {}), "id": sample.id}
        id = results.require_id(values.get(results.fields["id"]), where)
        if (id, sample.epoch) in seen:
            raise InvalidError(f"{where} repeats the id {quoted(id)}.")
        seen.add((id, sample.epoch))
        results.rows[id] = Row({}, **labels(values, results.fields))
        for name, value in _scores(sample.scores):
            if not wanted.metrics or name in wanted.metrics:
                epochs[id][name].append(_number(value, name, id))
    for id, scores in epochs.items():
        results.rows[id].scores = {name: fmean(each) for name, each in scores.items()}
    return results


def _member(archive: zipfile.ZipFile, name: str) -> Any:
    with archive.open(f"{name}.json") as member:
        text = member.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise LimitError(f"Its {name} unpack to more than {MAX_BYTES:,} bytes, which is the limit.")
    return json.loads(text)


def _scores(scores: Mapping[str, Score]) -> Iterator[tuple[str, Any]]:
    for scorer, score in scores.items():
        if isinstance(score.value, dict):
            yield from ((f"{scorer}/{name}", value) for name, value in score.value.items())
        else:
            yield scorer, score.value


def _number(value: Any, name: str, id: str) -> float:
    try:
        return float(GRADES.get(value, GRADES.get(str(value).lower(), value)))
    except (TypeError, ValueError, OverflowError):
        raise InvalidError(
            f"In the sample {quoted(id)}, {quoted(name)} is {value!r:.40}, which is no number or "
            "grade. Choose the metrics to read."
        ) from None
