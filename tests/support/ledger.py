"""Damage done on purpose to a test's own database, as someone with SQL access could do it."""

import json
from contextlib import contextmanager
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.core.management import load_command_class
from django.db import connection, connections

from guardrails.ledger import keys
from guardrails.ledger.labels import SHELL
from guardrails.ledger.models import Event, Head
from guardrails.ledger.writing import writing
from guardrails.rules import chain
from guardrails.rules.checkpoints import COUNTERSIGNATURE
from guardrails.verification.services import verify


@contextmanager
def unguarded():
    """Lift the database's refusal to change events. The test's rollback puts it back."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            for verb in ("update", "delete"):
                cursor.execute(f"DROP TRIGGER IF EXISTS ledger_event_no_{verb}")
        else:
            cursor.execute("DROP TRIGGER IF EXISTS ledger_event_append_only ON ledger_event")
        yield cursor


def edit(seq, /, **columns):
    with unguarded():
        Event.objects.filter(seq=seq).update(**columns)


def delete(*seqs):
    with unguarded():
        Event.objects.filter(seq__in=seqs).delete()


def cut_to(seq):
    """Cut the tail and wind the head back, so that the chain agrees with itself."""
    delete(*Event.objects.filter(seq__gt=seq).values_list("seq", flat=True))
    Head.objects.update(seq=seq, hash=Event.objects.get(seq=seq).hash)


def sign_again(seq, key=None, /, **changes):
    """Rewrite an event with a proper hash and signature, by default with its own key."""
    content = json.loads(Event.objects.get(seq=seq).body) | changes
    edit(seq, **vars(chain.sign(content, key or keys.signing_key(content["key"]))))


def write_notes(count, **data):
    with writing(SHELL, during_halt=True) as record:
        return [record("noted", SHELL, **{"note": "plain", **data}) for _ in range(count)]


def countersigned(checkpoint, key=None):
    """The body that a witness posts."""
    key = key or Ed25519PrivateKey.generate()
    signer = chain.key_id(key.public_key())
    signed = chain.sign({"format": COUNTERSIGNATURE, "checkpoint": checkpoint, "key": signer}, key)
    return {"public_key": keys.public_pem(key.public_key()), "countersignature": vars(signed)}


@pytest.fixture
def shell(capsys, tmp_path, monkeypatch):
    """`shell("ledger", "verify")` runs a command in this process and in a folder of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(connections, "close_all", lambda: None)  # the test's transaction is open

    def run(name, *arguments, to=None):
        code = 0
        try:
            command = load_command_class("hydra_console.cli", name)
            command.run_from_argv(["hydra-console", name, *map(str, arguments)])
        except SystemExit as ended:
            code = ended.code
        out, err = capsys.readouterr()
        if to:
            Path(to).write_text(out)
        return code, out + err

    return run


@pytest.fixture
def fault(monitor, events):
    """The event of a fault that verification has found, and for which the system is halted."""
    edit(events("monitor.registered")[0].seq, signature="AAAA")
    verify()
    return events("ledger.fault_found")[0]
