import asyncio
import inspect
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum

import pytest

from hydra_client import DeniedError
from hydra_client.amending import amend_call
from hydra_client.details import snapshot
from tests.support.calls import ok

Way = Enum("Way", ["CARD", "CASH"])


@dataclass
class Order:
    lines: list


def amended(old, approved):
    call = inspect.signature(lambda value: None).bind(old)
    amend_call(call, snapshot({"value": old}), approved)
    return call.arguments["value"]


@pytest.mark.parametrize(
    ("old", "sent", "new"),
    [
        (2.5, 2, 2.0),
        (1, True, True),
        (Way.CARD, "CASH", Way.CASH),
        (date(2026, 1, 1), "2026-02-02", date(2026, 2, 2)),
        (Order([Decimal(1)]), {"lines": [1, 0.1]}, Order([Decimal(1), Decimal("0.1")])),
    ],
)
def test_a_changed_argument_keeps_its_type(old, sent, new):
    assert repr(amended(old, {"value": sent})) == repr(new)


@pytest.mark.parametrize(
    ("old", "approved"),
    [(1, {}), (1, {"value": 1, "more": 2}), ({1}, {"value": [2]}), (Decimal(1), {"value": "x"})],
)
def test_a_change_that_the_function_cannot_take_is_a_denial(old, approved):
    with pytest.raises(DeniedError, match="did not run"):
        amended(old, approved)


def test_a_guard_that_offers_amendment_runs_with_what_was_approved(cast, meanwhile):
    def halve():
        request = cast.waiting()
        answer = {"details": {"order": "A-1", "amount": 40.5}, "comment": "Half"}
        ok(
            cast.admin.post(
                f"approvals/{request['id']}/approve", digest=request["digest"], **answer
            )
        )

    @cast.client.guarded("experiment", amendable=True, timeout=60)
    async def refund(order, amount):
        return order, amount

    meanwhile(halve)
    assert repr(asyncio.run(refund("A-1", Decimal(81)))) == "('A-1', Decimal('40.5'))"

    meanwhile(halve)
    with cast.client.guard("experiment", {"amount": 81}, amendable=True, timeout=60) as decision:
        assert (decision.details["amount"], decision.comments) == (40.5, ["Half"])
