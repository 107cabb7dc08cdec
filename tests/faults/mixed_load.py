"""Agents and a person at work together, who remember what the console told them."""

import json
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx

from tests.support.calls import ok

PATIENCE = 180  # seconds; it only ends a hang
STOPPED_BY_A_HALT = ("action.", "approval.approved", "approval.requested")


class MixedLoad:
    def __init__(self, console):
        self.admin = console.admin
        key = ok(self.admin.post("agents", name="trainer", level="SUPERVISED"))["key"]
        ok(self.admin.post("models", name="digits", agent="trainer", champion="v1", baseline=0.8))
        self.agent = console.api(key)
        self.allowed, self.readings, self.approved, self.claimed, self.halts = [], [], [], [], []
        self.ending, self.threads = threading.Event(), ThreadPoolExecutor(8)
        jobs = {self.ask: 0.1, self.report: 0.2, self.approve_and_claim: 0.2, self.halt: 5}
        self.running = [self.threads.submit(self.repeat, *job) for job in jobs.items()]

    def repeat(self, job, pause):
        for number in count():
            if self.ending.wait(pause):
                return
            job(number)

    @property
    def has_failed(self):
        return any(job.done() for job in self.running)

    def stop(self):
        self.ending.set()
        for job in self.running:
            job.result()

    def insist(self, caller, route, *, through_halts=True, **body):
        """Send it until it is answered, as a careful client does: always with one key."""
        headers, deadline = {"Idempotency-Key": str(uuid.uuid4())}, time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                answer = caller.post(route, headers=headers, **body)
                if answer.status_code != 503:
                    return answer
                if not through_halts and answer.json()["code"] == "system_halted":
                    return answer
            time.sleep(0.1)
        raise AssertionError(f"{route} was never answered.")

    def ask(self, _):
        answer = self.insist(self.agent, "actions", action="observe")
        if answer.json().get("code") != "void":  # its first answer was lost, and then came a halt
            self.allowed.append(ok(answer)["id"])

    def report(self, number):
        ok(self.insist(self.agent, "models/digits/readings", value=0.8, id=f"r{number}"))
        self.readings.append(f"r{number}")

    def approve_and_claim(self, number):
        """Two callers race for each approval."""
        details = {"number": number}
        action = ok(self.insist(self.agent, "actions", action="promote", details=details))
        route, digest = f"approvals/{action['approval']}", None
        while digest is None and not self.ending.wait(0.05):
            with suppress(httpx.TransportError):
                digest = self.agent.get(route).json().get("digest")
        if digest is None:
            return
        ok(self.insist(self.admin, f"{route}/approve", digest=digest))
        self.approved.append(action["approval"])
        claim = f"actions/{action['id']}/claim"
        rivals = [
            self.threads.submit(self.insist, self.agent, claim, details=details) for _ in "ab"
        ]
        for answer in (rival.result() for rival in rivals):
            if answer.json().get("code") not in ("already_claimed", "void"):
                self.claimed.append(ok(answer)["id"])

    def halt(self, number):
        self.halts.append(f"Drill {number}")
        assert ok(self.insist(self.admin, "halt", reason=self.halts[-1]))["halted"]
        refused = self.insist(self.agent, "actions", action="observe", through_halts=False)
        assert refused.json()["code"] == "system_halted"
        assert not ok(self.insist(self.admin, "halt/resume", reason="It is over"))["halted"]

    def check(self, ledger, readings):
        """Hold what callers were told against what is stored."""
        events = [json.loads(event["body"]) for event in ledger]
        assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
        written = Counter((event["kind"], event["subject"].partition(":")[2]) for event in events)
        told = {
            "action.allowed": self.allowed,
            "approval.approved": self.approved,
            "action.claimed": self.claimed,
        }
        for kind, ids in told.items():
            assert len(set(ids)) == len(ids) > 0, f"{kind} was answered twice, or never"
            assert all(written[kind, each] for each in ids), f"{kind} was lost"
        assert {times for (kind, _), times in written.items() if kind in told} == {1}
        assert sorted(reading["id"] for reading in readings) == sorted(self.readings)
        reasons, is_halted = set(), False
        for event in events:
            if event["kind"] == "system.halted":
                is_halted = True
                reasons.add(event["data"]["reason"])
            elif event["kind"] == "system.resumed":
                is_halted = False
            assert not (is_halted and event["kind"].startswith(STOPPED_BY_A_HALT)), event
        assert reasons == set(self.halts), "a halt was lost, or false"
        return {**{kind: len(ids) for kind, ids in told.items()}, "halts": len(reasons)}
