"""Files that the API and the pages hand out alike."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from django.http import StreamingHttpResponse

from guardrails.ledger import keys, signing
from guardrails.ledger.models import Event
from guardrails.rules import verifying
from guardrails.verification import reading
from hydra_console.output.ledger_search import matching_lines
from hydra_console.spreadsheets.ledger import as_csv
from hydra_console.spreadsheets.report import as_csv as report_as_csv


def ledger_export() -> StreamingHttpResponse:
    return _download("ledger.jsonl", "application/jsonl", verifying.export(reading.lines()))


def auditor_files() -> StreamingHttpResponse:
    """The export, the key and a checkpoint, all as of one event."""
    checkpoint = signing.checkpoint()
    events = Event.objects.filter(seq__lte=json.loads(checkpoint.body)["seq"])
    files = {
        "key.pem": [keys.public_pem(signing.first_key())],
        "checkpoint.json": [json.dumps(vars(checkpoint))],
        "ledger.jsonl": verifying.export(reading.lines(events)),
    }
    headers = saved_as("ledger.zip")
    return StreamingHttpResponse(_zipped(files), content_type="application/zip", headers=headers)


def ledger_csv(**filters: str) -> StreamingHttpResponse:
    return _download("ledger.csv", "text/csv; charset=utf-8", as_csv(matching_lines(**filters)))


def report_csv(report: Mapping[str, Any]) -> StreamingHttpResponse:
    return _download("report.csv", "text/csv; charset=utf-8", report_as_csv(report))


def saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


class _Pipe(io.RawIOBase):
    """A buffer that cannot seek, so zipfile writes in order and the archive can be streamed."""

    written = b""

    def write(self, data: Any) -> int:
        self.written += data
        return len(data)

    def take(self) -> bytes:
        taken, self.written = self.written, b""
        return taken


def _zipped(files: Mapping[str, Iterable[str]]) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, parts in files.items():
            with archive.open(name, "w", force_zip64=True) as file:
                for part in parts:
                    file.write(part.encode())
                    if pipe.written:
                        yield pipe.take()
    yield pipe.take()


def _download(name: str, media_type: str, parts: Iterable[str]) -> StreamingHttpResponse:
    remaining = iter(parts)
    chunks = iter(lambda: "".join(islice(remaining, 200)), "")
    return StreamingHttpResponse(chunks, content_type=media_type, headers=saved_as(name))
