"""Keeping an examination between rounds, signed, so that the database alone cannot forge it."""

import base64
import json
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from guardrails.ledger import keys
from guardrails.ledger.tables import TABLES
from guardrails.rules.verifying import is_signed, sha256
from guardrails.verification import reading
from guardrails.verification.examination import Examination, hash_at, key_on_disk
from guardrails.verification.models import SavedExamination


def signed(examinations: Mapping[str, Any], *, key_id: str) -> list[SavedExamination]:
    """The rows to store, for what `Examination.saved` gave under each name."""
    if not key_on_disk(key_id):
        return []
    rows = []
    for name, saved in examinations.items():
        body = json.dumps({"format": _format(name), "examination": saved})
        signature = base64.b64encode(keys.signing_key(key_id).sign(body.encode())).decode()
        rows.append(SavedExamination(name=name, body=body, key_id=key_id, signature=signature))
    return rows


def resume(name: str) -> Examination | None:
    """None unless this release signed it, and the ledger still holds the event that it reached."""
    with reading.snapshot():
        saved = SavedExamination.objects.filter(name=name).first()
    key = saved and key_on_disk(saved.key_id)
    if not (saved and key and is_signed(saved.body.encode(), saved.signature, key)):
        return None
    content = json.loads(saved.body)
    if content["format"] != _format(name):
        return None
    examination = Examination.restored(content["examination"])
    return examination if hash_at(examination.verifier.seq) == examination.verifier.hash else None


def _format(name: str) -> str:
    """Another release may replay the same events into other rows."""
    columns = {table.name: [*table.columns] for table in TABLES.values()}
    return f"hydra-examination/{name}/{version('hydra-console')}/{sha256(repr(columns))}"
