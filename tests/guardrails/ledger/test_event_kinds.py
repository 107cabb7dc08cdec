"""Every kind of event is declared once, with its data and its sentence."""

import inspect

import pytest

from guardrails.autonomy.events import SystemHalted
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.models import Event
from guardrails.ledger.writing import writing
from guardrails.rules.events import KINDS, EventData
from tests.promises import event_list


def test_every_kind_has_a_sentence():
    assert len(KINDS) > 80
    assert [kind for kind, declared in KINDS.items() if inspect.isabstract(declared)] == []


def test_the_manual_lists_every_kind():
    assert event_list.PAGE.read_text() == event_list.page(), "Run: python -m tests.promises.surface"


def test_a_kind_is_declared_only_once():
    with pytest.raises(TypeError, match="declared twice"):
        type("Again", (EventData,), {}, kind=SystemHalted.KIND)


@pytest.mark.parametrize(
    ("kind", "data", "cause"),
    [
        ("system.exploded", {}, "No app declares"),
        (SystemHalted, {}, "missing 1 required"),
        (SystemHalted, {"reason": "A drill.", "reson": "?"}, "unexpected keyword"),
    ],
)
def test_what_is_not_declared_is_not_recorded(db, kind, data, cause):
    with pytest.raises(TypeError, match=cause), writing(SYSTEM) as record:
        record(kind, SYSTEM, **data)

    assert not Event.objects.exists()


def test_an_older_event_is_read_with_the_defaults_of_fields_added_since():
    assert SystemHalted.read({"reason": "A drill."}).votes_needed is None
