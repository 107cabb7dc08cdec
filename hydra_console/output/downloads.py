"""Files that the API and the pages hand out alike."""

from collections.abc import Iterable
from itertools import islice

from django.http import StreamingHttpResponse

from guardrails.rules import verifying
from guardrails.verification import reading
from hydra_console.output.ledger_search import matching_lines
from hydra_console.spreadsheets.ledger import as_csv


def ledger_export() -> StreamingHttpResponse:
    return _download("ledger.jsonl", "application/jsonl", verifying.export(reading.lines()))


def ledger_csv(**filters: str) -> StreamingHttpResponse:
    return _download("ledger.csv", "text/csv; charset=utf-8", as_csv(matching_lines(**filters)))


def saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def _download(name: str, media_type: str, parts: Iterable[str]) -> StreamingHttpResponse:
    remaining = iter(parts)
    chunks = iter(lambda: "".join(islice(remaining, 200)), "")
    return StreamingHttpResponse(chunks, content_type=media_type, headers=saved_as(name))
