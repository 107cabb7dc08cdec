"""Watches every test: the product may write its domain's tables only inside `writing`."""

import re
import sys
from pathlib import Path
from traceback import walk_stack

import pytest
from django.apps import apps
from django.db import connection

from guardrails.ledger.batching import StatementBatch
from guardrails.ledger.writing import is_writing

ROOT = Path(__file__).parents[2]
TESTS = str(ROOT / "tests")
PRODUCT = tuple(str(ROOT / package) for package in ("hydra_console", "guardrails", "conclave"))
WRITE = re.compile(r'\s*(?:INSERT(?: OR \w+)? INTO|UPDATE|DELETE FROM) "?(\w+)', re.IGNORECASE)


def written_by_product():
    """A test that tampers on purpose is nearer to the query than any frame of the product.

    A batch stores later what was written inside `writing`.
    """
    frame = sys._getframe(2)
    if any(each.f_code is StatementBatch.store.__code__ for each, _ in walk_stack(frame)):
        return False
    while frame and not frame.f_code.co_filename.startswith((TESTS, *PRODUCT)):
        frame = frame.f_back
    return bool(frame) and frame.f_code.co_filename.startswith(PRODUCT)


@pytest.fixture(autouse=True)
def stray_writes(request):
    strays = []
    if "db" not in request.fixturenames:
        yield strays
        return
    request.getfixturevalue("db")
    domain = {
        model._meta.db_table
        for model in apps.get_models()
        if model.__module__.startswith(("guardrails.", "conclave."))
    }

    def watch(execute, sql, params, many, context):
        write = WRITE.match(sql)
        if write and write[1] in domain and not is_writing.get() and written_by_product():
            strays.append(sql)
        return execute(sql, params, many, context)

    with connection.execute_wrapper(watch):
        yield strays
    assert not strays, "These writes went round `writing`."
