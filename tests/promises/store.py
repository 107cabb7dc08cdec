"""Keep what this version stores: `python -m tests.promises.store FOLDER`, when a format changes.

It plays the demo to its end. The keys in the backup are made for it, and guard nothing. The
paths of the checkout and of the temporary folder end up inside, so choose neutral ones.
"""

import json
import sys
import tempfile
from pathlib import Path

from tests.support.calls import ok
from tests.support.console import Console
from tests.support.servers import wait_for

LISTS = [
    *["actions", "agenda", "agents", "agents/coder/overrides", "approvals", "integrity/alerts"],
    *["integrity/checks", "keys", "models/digits/champions", "models/digits/evaluations"],
    *["models/digits/readings", "monitors", "people", "projects", "runs"],
    *["grants", "rulebooks", "teams"],
]
# These follow the clock or the console's address.
NOT_STORED = {"allowed_actions", "effective_level", "overdue", "url"}


def lasting(value):
    if isinstance(value, dict):
        return {name: lasting(each) for name, each in value.items() if name not in NOT_STORED}
    return [lasting(each) for each in value] if isinstance(value, list) else value


def play(console):
    def rows(route, **query):
        return ok(console.admin.get(route, limit=1000, **query))["results"]

    wait_for(lambda: rows("approvals", status="pending", kind="seal"), 300)
    for approval in rows("approvals", status="pending"):
        ok(console.admin.post(f"approvals/{approval['id']}/approve", digest=approval["digest"]))
    key = ok(console.admin.post("agents", name="payroll"))["key"]
    ok(console.admin.post("teams", name="finance", members=["admin"]))
    ok(console.admin.post("agents/payroll/team", team="finance"))
    asked = ok(console.api(key).post("actions", action="promote", details={"sum": 9}))
    digest = ok(console.admin.get(f"approvals/{asked['approval']}"))["digest"]
    grant = {"scope": "same", "seconds": 3600, "uses": 1}
    ok(console.admin.post(f"approvals/{asked['approval']}/approve", digest=digest, grant=grant))
    ok(console.api(key).post("actions", action="promote", details={"sum": 9}))
    for each in rows("grants"):  # or the clock would end it, and change the answer
        ok(console.admin.post(f"grants/{each['id']}/revoke"))
    wait_for(lambda: rows("runs")[0]["status"] == "completed")
    for item in rows("agenda"):
        vote = {"choice": "dismiss", "rationale": "Déjà réglé. 已处理。"}
        ok(console.admin.post(f"agenda/{item['id']}/votes", **vote))
    ok(console.admin.post("ledger/rotate-key"))
    promotion = rows("events", kind="model.promoted")[-1]["seq"]
    answers = {route: lasting(rows(route)) for route in LISTS}
    return {
        "answers.json": json.dumps({"token": console.admin.token, "answers": answers}),
        "receipt.json": console.admin.get(f"events/{promotion}/receipt").raise_for_status().text,
    }


def main(folder):
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        console = Console(Path(scratch))
        try:
            files = play(console.start("--demo"))
        finally:
            console.close()
        printed = {
            "ledger.jsonl": "export",
            "ledger.pem": "public-key",
            "checkpoint.json": "checkpoint",
        }
        for name, command in printed.items():
            files[name] = console.run("ledger", command, check=True).stdout
        console.run("backup", folder / "backup.tar.gz", check=True)
    for name, text in files.items():
        (folder / name).write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
