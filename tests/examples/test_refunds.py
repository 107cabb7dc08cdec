"""The LangGraph example, with its scripted model, against a real `serve`."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support.calls import ok
from tests.support.servers import wait_for

AGENT = Path(__file__).parents[2] / "examples/refunds/agent.py"


def test_the_tool_pays_only_when_a_person_approves(console):
    admin = console.admin
    key = ok(admin.post("agents", name="support"))["key"]
    ok(admin.post("agents/support/actions", action="refund", minimum="ALWAYS_ASK"))
    env = {**os.environ, "HYDRA_URL": console.url, "HYDRA_TOKEN": key, "LANGSMITH_TRACING": "false"}

    def run_agent(decide):
        process = subprocess.Popen([sys.executable, AGENT], env=env, stdout=subprocess.PIPE)
        try:
            [request] = wait_for(lambda: ok(admin.get("approvals", status="pending"))["results"])
            ok(decide(f"approvals/{request['id']}", request["digest"]))
            return process.communicate(timeout=60)[0].decode().splitlines()
        finally:
            process.kill()

    assert run_agent(lambda route, _: admin.post(f"{route}/reject", reason="Send a new one.")) == [
        "The model was told: No refund was made. The request is rejected: Send a new one.",
        "Payments: []",
    ]
    assert run_agent(lambda route, digest: admin.post(f"{route}/approve", digest=digest)) == [
        "The model was told: Refunded 40.00 on order A-1042.",
        "Payments: [('A-1042', 40.0)]",
    ]
    assert ok(admin.get("actions"))["results"][0]["details"] == {"order": "A-1042", "amount": 40}
