"""Writers who share a commit, in real threads."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import OperationalError, connection
from django.http import Http404

from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.models import Event
from guardrails.ledger.sharing import SharedCommit
from guardrails.ledger.writing import writing
from guardrails.refusals import ConflictError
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
