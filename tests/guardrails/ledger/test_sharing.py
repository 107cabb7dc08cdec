"""Writers who share a commit, in real threads."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import pytest
from django.db import OperationalError, connection
from django.http import Http404
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from guardrails.autonomy import gate, levels
from guardrails.autonomy.models import Action
from guardrails.ledger.errors import LockBusyError
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.models import Event
from guardrails.ledger.sharing import SharedCommit
from guardrails.ledger.writing import writing
from guardrails.refusals import ConflictError
from guardrails.rules.autonomy import AutonomyLevel
from guardrails.verification.examination import examine
from tests.support.rulebooks import REFUNDS, card
from tests.support.servers import wait_for


def recording(kind, error=None):
    def write():
        with writing(SYSTEM) as record:
            record(kind, SYSTEM)
            if error:
                raise error
        return kind

    return write


@pytest.fixture
def in_one_batch(db):
    """Queue writes behind a busy leader, then let them go. All use this test's connection."""
    own = connection._connections["default"]

    def run(*writes):
        share = SharedCommit()
        share.busy = True

        def call(write):
            connection._connections["default"] = own
            try:
                return share(write)
            except Exception as error:
                return error

        with ThreadPoolExecutor(len(writes)) as pool:
            outcomes = []
            for write in writes:
                outcomes.append(pool.submit(call, write))
                wait_for(lambda: len(share.waiting) == len(outcomes))
            with share.changed:
                share.busy = False
                share.changed.notify_all()
        return [outcome.result() for outcome in outcomes]

    own.inc_thread_sharing()
    yield run
    own.dec_thread_sharing()


def recorded():
    return list(Event.objects.filter(kind__startswith="test_").values_list("kind", flat=True))


def test_one_thread_writes_for_all_in_the_order_they_came(in_one_batch):
    writes = [recording("test_a"), recording("test_b"), threading.get_ident, threading.get_ident]

    first, second, thread, same_thread = in_one_batch(*writes)

    assert [first, second] == recorded() == ["test_a", "test_b"]
    assert thread == same_thread


@pytest.mark.parametrize("no", [ConflictError("No."), Http404("No such model."), KeyError("bug")])
def test_one_callers_error_undoes_only_its_own_write(in_one_batch, no):
    outcomes = in_one_batch(recording("test_a"), recording("test_b", no), recording("test_c"))

    assert outcomes == ["test_a", no, "test_c"]
    assert recorded() == ["test_a", "test_c"]


def test_after_a_fault_of_the_database_nobody_hears_of_success(in_one_batch):
    fault = OperationalError("database or disk is full")

    assert in_one_batch(recording("test_a"), recording("test_b", fault)) == [fault, fault]
    assert recorded() == []


def test_when_the_lock_is_stuck_those_behind_do_not_wait_as_long_again(db):
    share, busy, behind = SharedCommit(), LockBusyError(8, None), Future()

    def joined_meanwhile(*_):
        share.waiting.append((recording("test_b"), behind))
        raise busy

    with connection.execute_wrapper(joined_meanwhile), pytest.raises(LockBusyError):
        share(recording("test_a"))

    assert (behind.exception(0), share.waiting, recorded()) == (busy, [], [])


def asking(agent, amount):
    return lambda: gate.ask(action="refund", details=card(amount), actor=agent).answer


def test_each_ask_sees_what_those_before_it_spent(in_one_batch, agent, follow):
    follow(REFUNDS)

    answers = in_one_batch(*[asking(agent, 40)] * 3, asking(agent, 20))

    assert answers == ["allowed", "allowed", "pending", "allowed"]
    assert examine().faults == []


@pytest.mark.parametrize("is_set_back", [False, True])
def test_the_window_of_a_budget_moves_between_asks_either_way(
    in_one_batch, agent, follow, time_machine, is_set_back
):
    follow(REFUNDS)
    time_machine.move_to(timezone.now(), tick=False)
    asking(agent, 50)()
    time_machine.shift(3000)
    asking(agent, 1)()

    answers = in_one_batch(
        asking(agent, 1),
        lambda: time_machine.shift(1000),  # the first spend leaves the window
        asking(agent, 40),
        lambda: time_machine.shift(-1000 if is_set_back else 0),  # and may come back into it
        asking(agent, 50),
    )

    assert answers[::2] == ["allowed", "allowed", "pending" if is_set_back else "allowed"]


def test_each_ask_sees_a_change_that_was_made_before_it(in_one_batch, agent, admin, follow):
    follow(REFUNDS)
    lock_down = partial(
        levels.override_level,
        agent=agent,
        level=AutonomyLevel.LOCKDOWN,
        reason="A drill.",
        actor=admin,
    )

    before, _, after = in_one_batch(asking(agent, 1), lock_down, asking(agent, 1))

    assert (before, after) == ("allowed", "denied")


def test_a_write_reads_the_events_of_those_before_it(in_one_batch):
    assert in_one_batch(recording("test_a"), recorded) == ["test_a", ["test_a"]]


def test_a_write_changes_the_rows_of_those_before_it(in_one_batch, agent):
    ask = partial(gate.ask, action="observe", actor=agent)

    assert in_one_batch(ask, lambda: Action.objects.update(details_json=""))[1] == 1


@pytest.mark.parametrize("is_last", [True, False])
def test_a_write_that_hides_its_failure_is_still_undone_alone(in_one_batch, is_last):
    def hiding():
        with suppress(ConflictError), writing(SYSTEM) as record:
            record("test_b", SYSTEM)
            raise ConflictError(f"No, after {recorded()}.")

    writes = [recording("test_a"), hiding] if is_last else [hiding, recording("test_a")]

    assert set(in_one_batch(*writes)) == {"test_a", None}
    assert recorded() == ["test_a"]


def test_ten_asks_take_as_many_statements_as_one(in_one_batch, agent):
    def statements(asks):
        with CaptureQueriesContext(connection) as run:
            in_one_batch(*[lambda: gate.ask(action="observe", actor=agent)] * asks)
        return len(run)

    assert statements(10) == statements(1)
