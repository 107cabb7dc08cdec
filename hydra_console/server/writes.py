"""Answers several short writes on one thread, with one commit.

A thread for each would spend much of its time handing the interpreter to the others. Here each
request runs in a greenlet, which is a call that can be paused. It is read and checked as usual,
pauses where it would wait for the write lock, and goes on once all the writes are committed.
"""

import re
from collections.abc import Iterator
from functools import cache
from wsgiref.types import WSGIEnvironment

from greenlet import getcurrent, greenlet

from guardrails.accounts.keys import authenticate
from guardrails.ledger.sharing import shared_commit
from hydra_console.api.authentication import AUTHENTICATE
from hydra_console.api.endpoints import COMMIT
from hydra_console.server.sending import Reply

FREQUENT = re.compile(r"/api/v1/(actions|models/[^/]+/readings)/?")  # as their endpoints declare


def is_frequent(environ: WSGIEnvironment) -> bool:
    return environ["REQUEST_METHOD"] == "POST" and bool(FREQUENT.fullmatch(environ["PATH_INFO"]))


def replies_to(environs: Iterator[WSGIEnvironment]) -> list[Reply]:
    this_call = getcurrent()
    shared = {
        AUTHENTICATE: cache(authenticate),  # each key is checked again under the lock
        COMMIT: lambda write: this_call.switch(write).result(),
    }
    reached = {}  # for each request, the write at which it is paused, or else its reply
    for environ in environs:
        request = greenlet(Reply.to)
        reached[request] = request.switch(environ | shared)
    paused = [request for request in reached if not request.dead]
    outcomes = shared_commit.commit_all([reached[request] for request in paused])
    for request, outcome in zip(paused, outcomes, strict=True):
        reached[request] = request.switch(outcome)
    return list(reached.values())
