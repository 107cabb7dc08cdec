"""What runs is what was approved, and what is approved is shown exactly."""

import asyncio
import enum
import json
import uuid
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from fractions import Fraction

import pydantic
import pytest

from hydra_client import Client, DeniedError, UsageError

YES = {"id": "a1", "allowed": True, "status": "allowed", "reason": "Fine.", "approval": None}


class Method(enum.Enum):
    CARD = "card"


class Urgency(enum.Enum):
    HIGH = enum.auto()


@dataclass
class Order:
    amount: Decimal
    method: Method = Method.CARD


class Invoice(pydantic.BaseModel):
    total: Decimal
    due: date


class Link(pydantic.BaseModel):
    to: pydantic.HttpUrl


DESCRIPTIONS = {
    "the arguments": None,
    "a function": lambda order: {"amount": order.amount},
    "a function that adds an id": lambda order: {"amount": order.amount, "id": uuid.uuid4()},
}


def refund_of(client, describe, *, is_async):
    def refund(order):
        return order.amount

    async def refund_later(order):
        return order.amount

    guarded = client.guarded("experiment", describe)(refund_later if is_async else refund)
    return (lambda order: asyncio.run(guarded(order))) if is_async else guarded


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("describe", DESCRIPTIONS.values(), ids=DESCRIPTIONS)
def test_an_argument_that_changes_during_the_wait_does_not_run(cast, meanwhile, describe, is_async):
    order = Order(Decimal(10))
    meanwhile(lambda: (cast.waiting(), setattr(order, "amount", 1000), cast.approve()))

    with pytest.raises(DeniedError, match="not the details that were approved"):
        refund_of(cast.client, describe, is_async=is_async)(order)


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("describe", DESCRIPTIONS.values(), ids=DESCRIPTIONS)
def test_an_argument_that_changes_while_the_console_answers_does_not_run(
    scripted, describe, is_async
):
    order = Order(Decimal(10))
    server = scripted(lambda handler: (setattr(order, "amount", 1000), handler.answer(201, YES)))

    with pytest.raises(DeniedError, match="details changed"):
        refund_of(Client(server.url, "key"), describe, is_async=is_async)(order)


def test_details_with_a_new_id_each_time_run_once_approved(cast, meanwhile):
    refund = refund_of(cast.client, DESCRIPTIONS["a function that adds an id"], is_async=False)
    meanwhile(cast.approve)

    assert refund(Order(Decimal(10))) == 10


def test_a_call_whose_changes_could_not_be_seen_is_refused(scripted):
    server = scripted((201, YES))
    guarded = Client(server.url, "key").guarded("refund", lambda db: {"id": uuid.uuid4()})

    with pytest.raises(UsageError, match="another answer on every call"):
        guarded(lambda db: pytest.fail("It ran."))(object())


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (Decimal("19.90"), 19.9),
        (Decimal("1.000000000000000001"), "1.000000000000000001"),
        (Decimal("9007199254740993"), "9007199254740993"),
        (Decimal("1e-400"), "1E-400"),
        (Fraction(1, 3), "1/3"),
        (Urgency.HIGH, "HIGH"),
        ({Method.CARD: {"b", "a"}, 7: None}, {"card": ["a", "b"], "7": None}),
        ([Order(Decimal("0.1"))], [{"amount": 0.1, "method": "card"}]),
        (Invoice(total="2.5", due="2025-03-14"), {"total": 2.5, "due": "2025-03-14"}),
        (Link(to="https://example.org/a"), {"to": "https://example.org/a"}),
    ],
)
def test_a_value_is_shown_exactly(scripted, value, shown):
    server = scripted((201, YES))

    assert Client(server.url, "key").guarded("refund")(lambda value: value)(value) is value
    assert json.loads(server.requests[0].body)["details"] == {"value": shown}


@pytest.mark.parametrize("value", [Decimal("NaN"), Decimal("1e400"), {1: "a", "1": "b"}, iter([1])])
def test_a_value_that_cannot_be_shown_exactly_is_refused(scripted, value):
    with pytest.raises(UsageError, match="cannot be sent as JSON"):
        Client(scripted((201, YES)).url, "key").ask("refund", {"value": value})
