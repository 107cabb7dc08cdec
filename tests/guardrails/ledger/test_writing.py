import base64
import hashlib
import json

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from django.db import IntegrityError, transaction

from guardrails.accounts import keys as account_keys
from guardrails.accounts.models import Monitor
from guardrails.autonomy.halting import halt
from guardrails.ledger import keys
from guardrails.ledger.errors import SystemHaltedError
from guardrails.ledger.following import follow
from guardrails.ledger.labels import SHELL, SYSTEM
from guardrails.ledger.models import Event, Head
from guardrails.ledger.writing import Recorder, writing
from guardrails.refusals import ConflictError, InvalidError, SetupError

pytestmark = pytest.mark.usefixtures("db")


def note(text="", kind="noted"):
    with writing(SHELL) as record:
        return record(kind, SYSTEM, text=text)


def test_events_are_numbered_chained_and_signed():
    note("größer 大")
    note(0.1 + 0.2)

    events = list(Event.objects.all())
    key = load_pem_public_key(events[0].data["public_key"].encode())
    previous = "0" * 64
    for seq, event in enumerate(events, 1):
        body = json.loads(event.body)
        assert (body["format"], body["seq"], body["prev"]) == ("hydra-ledger/1", seq, previous)
        assert set(body) == {
            "format",
            "seq",
            "prev",
            "at",
            "kind",
            "actor",
            "subject",
            "data",
            "key",
        }
        assert event.hash == hashlib.sha256(event.body.encode()).hexdigest()
        key.verify(base64.b64decode(event.signature), event.body.encode())
        previous = event.hash
    assert [event.data.get("text") for event in events] == [None, "größer 大", 0.1 + 0.2]


def refuse_after_writing(refusal):
    with writing(SHELL) as record:
        record("noted", Monitor.objects.create(name="new"))
        raise refusal(record)


def test_a_refusal_undoes_the_change_and_its_event(events):
    with pytest.raises(ConflictError):
        refuse_after_writing(lambda record: ConflictError("No."))

    assert not Monitor.objects.exists()
    assert not events("noted")


def test_a_kept_refusal_commits_first():
    with pytest.raises(ConflictError):
        refuse_after_writing(lambda record: record.keeping(ConflictError("No.")))

    assert Monitor.objects.exists()
    assert note().seq == 3


def test_a_number_that_cannot_be_signed_exactly_is_refused():
    with pytest.raises(InvalidError, match="send it as a string"):
        note(2**53)


def test_a_halt_refuses_before_anything_runs():
    halt(reason="Smoke", actor=SHELL)

    with pytest.raises(SystemHaltedError, match=r"^CT-11: System is halted: Smoke$"):
        refuse_after_writing(lambda record: AssertionError("This ran."))


def test_writes_do_not_nest():
    with pytest.raises(RuntimeError, match="Already writing"), writing(SHELL):
        note()


@pytest.mark.parametrize("change", [lambda all: all.update(kind="x"), lambda all: all.delete()])
def test_the_database_refuses_to_change_an_event(change):
    note()

    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        change(Event.objects.all())


@pytest.mark.parametrize("damage", ["removed", "garbled", "replaced"])
def test_a_lost_key_is_a_clear_refusal_and_never_a_new_key(damage):
    note()
    path = keys.key_path(Head.objects.get().key_id)
    path.unlink()
    if damage == "garbled":
        path.write_text("not a key")
    if damage == "replaced":
        stranger = keys.chain.key_id(keys.create_key().public_key())
        keys.key_path(stranger).rename(path)
    before = set(path.parent.iterdir())

    with pytest.raises(SetupError, match="Restore it from a backup"):
        note()
    assert set(path.parent.iterdir()) == before


def test_a_follower_sees_each_event_of_its_kinds_once():
    seen = []

    def catch_up():
        follow("test", ["noted"], lambda event, record: seen.append(event.data["text"]))

    note("a"), note("other", kind="test_other"), catch_up()
    note("b"), catch_up(), catch_up()

    assert seen == ["a", "b"]


def test_a_follower_that_fails_sees_the_event_again():
    seen = []
    note("a")

    follow("test", ["noted"], lambda event, record: 1 / 0)
    follow("test", ["noted"], lambda event, record: seen.append(event.data["text"]))

    assert seen == ["a"]


def test_the_suite_notices_a_write_that_goes_round(stray_writes, agent):
    account_keys.grant_key(agent, Recorder(Head.objects.get(), SHELL))

    assert "accounts_key" in stray_writes[0]
    stray_writes.clear()
