"""Keep a console whose requests still wait. Run it from a checkout of the release, as
`PYTHONPATH=. python PATH/store_waiting.py FOLDER`. The keys that it makes guard nothing.

It calls the release's own services with no worker, so their messages stay in the broker. Its one
liberty is to let requests wait for 60 years, where the release allows 90 days.
"""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import django

YEARS_60 = 60 * 365 * 86400


def fill(repository):
    from conclave.services import evaluate_due
    from guardrails.accounts import machines, people
    from guardrails.accounts.models import Agent
    from guardrails.approvals.services import approve
    from guardrails.autonomy import gate, levels
    from guardrails.ledger.labels import SHELL
    from guardrails.playbooks import constitution, engine, projects
    from guardrails.promotions.evaluations import evaluate
    from guardrails.promotions.registry import register_model
    from guardrails.rules.autonomy import AutonomyLevel
    from guardrails.verification.services import verify
    from hydra_console.celery import SCHEDULE, app
    from tests.support.repositories import CAREFUL_DIVIDE, CARELESS_DIVIDE
    from tests.support.runs import DIVIDE

    vars(Agent._meta.get_field("approval_expiry_seconds"))["validators"] = []
    admin = people.add_person(name="admin", role="admin", actor=SHELL)
    people.accept_invitation(secret=admin.invitation, password="a password of the release")
    people.add_person(name="invited", role="viewer", actor=SHELL)
    policy = {"approval_expiry_seconds": YEARS_60}
    agent, key = machines.register_agent(name="coder", policy=policy, actor=SHELL)
    often_raised, _ = machines.register_agent(name="often-raised", actor=SHELL)
    for level in [AutonomyLevel.SEMI_AUTO, AutonomyLevel.SUPERVISED] * 6:
        levels.override_level(agent=often_raised, level=level, reason="A trial", actor=SHELL)

    def grant(approval):
        approve(approval=approval, digest=approval.digest, actor=admin.person)

    model = register_model(name="digits", agent=agent, champion="v1", baseline=0.7, actor=SHELL)
    scores = {"candidate_scores": [0.9] * 5, "champion_scores": [0.8] * 5, "actor": agent}
    grant(evaluate(model=model, candidate="v2", champion="v1", **scores).approval)
    evaluate(model=model, candidate="v3", champion="v2", **scores)

    levels.set_action_minimum(agent=agent, action="refund", minimum=None, actor=SHELL)
    claimed, waiting = (gate.ask(action="refund", details={"sum": 9}, actor=agent) for _ in "ab")
    grant(claimed.approval)
    gate.claim(action=claimed, details={"sum": 9}, actor=agent)

    constitution.swear(agent=agent, sha256=constitution.current_constitution().sha256, actor=agent)
    set_up = {"repository": "forge.invalid:calculator", "engineer": {"kind": "patch"}}
    projects.register_project(
        name="calculator", agent=agent, python=sys.executable, **set_up, actor=SHELL
    )
    patch = repository.patch(CARELESS_DIVIDE).encode()
    run = engine.PlaybookEngine().start(DIVIDE, project="calculator", patch=patch, actor="admin")
    engine.advance(run.id)
    engine.runs.send_patch(run=run, patch=repository.patch(CAREFUL_DIVIDE).encode(), actor=agent)
    engine.advance(run.id)

    evaluate_due()
    assert verify().is_whole
    for task in SCHEDULE:
        app.send_task(task)
    return {"admin": admin.token, "agent": key, "action": str(waiting.id), "run": str(run.id)}


def main(folder, scratch):
    from tests.support import servers
    from tests.support.repositories import Repository

    def console(*arguments, **env):
        program = [sys.executable, "-c", "from hydra_console.cli.main import main; main()"]
        subprocess.run([*program, *arguments], env=os.environ | env, check=True)

    folder.mkdir(parents=True)
    repository = Repository(scratch / "calculator")
    repository.git("bundle", "create", folder / "calculator.bundle", "main")
    os.environ["GIT_SSH_COMMAND"] = f"""sh -c 'cd {scratch} && eval "$2"' --"""
    os.environ["HYDRA_HOME"] = str(scratch / "home")
    os.environ["DJANGO_SETTINGS_MODULE"] = "hydra_console.settings"
    console("migrate")
    django.setup()
    (folder / "known.json").write_text(json.dumps(fill(repository)))
    django.db.connections.close_all()
    console("backup", folder / "backup.tar.gz")

    database = servers.new_postgres_database()
    console("move-to-postgres", DATABASE_URL=database)
    dump = [servers.find_program("pg_dump"), "--inserts", "--no-owner", database]
    subprocess.run([*dump, "--file", scratch / "postgresql.sql"], check=True)
    with tarfile.open(folder / "postgresql-and-broker.tar.gz", "w:gz") as archive:
        archive.add(scratch / "postgresql.sql", "postgresql.sql")
        archive.add(scratch / "home" / "broker" / "messages", "messages")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).resolve(), Path(temporary))
