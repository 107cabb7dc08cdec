"""Every main page and API list in a large console, and in one a tenth its size, both on SQLite.

    python benchmarks/pages_at_scale.py [--agents 1000 --events 1000000 --readings 10000000] [PATH…]

It fails if one takes over twice as long, or needs more queries. The demo's rows are multiplied
by SQL, so the scratch ledger would not verify. The pages are those of the busiest agent, which
has a tenth of all history, and of its model, which has every reading.
"""

import argparse
import shutil
import statistics
import sys
import time
from pathlib import Path
from typing import Any

from temporary_store import temporary_store

AGENT = "digits-trainer"
PAGES = f"""
    / /pulse /approvals /approvals?status=pending /approvals?status=approved
    /approvals?agent={AGENT} /agents /agents/{AGENT} /agents/{AGENT}/actions /models
    /models/digits /models/digits?readings=10000 /models/digits/readings /models/digits/champions
    /projects /projects/calculator /runs /agenda /agenda/checks /agenda/alerts /halt /ledger
    /ledger?kind=ledger.started /ledger?agent={AGENT} /ledger?text=absent /ledger/verification
    /settings/people /settings/monitors /settings/channels /settings/mlflow /settings/constitution
    /overview /overview?days=1 /overview?days=90 /overview?agent={AGENT}
    /agents/{AGENT}/permissions /agents/{AGENT}/record /agents/{AGENT}/access
    /models/-new /projects/-new /runs/new /agenda/checks/report /ledger?actor=person:absent
""".split()
LISTS = f"""
    actions actions?agent={AGENT} agenda agenda?status=open agents agents/{AGENT}/overrides
    agents/{AGENT}/track-record alarms approvals approvals?status=pending approvals?status=approved
    approvals?status=expired approvals?agent={AGENT} channels events events?kind=ledger.started
    events?agent={AGENT} events?subject=model:digits events?actor=person:absent integrity/alerts
    integrity/alerts?resolved=false integrity/checks integrity/checks?passed=false
    integrity/checks?agent={AGENT} keys ledger/faults ledger/witnesses models
    models/digits/champions models/digits/evaluations models/digits/readings monitors people
    projects registries runs runs?status=failed runs?project=calculator
""".split()
ROUNDS = 15


def multiply(row: Any, total: int, **columns: str) -> None:
    """Copy `row` until its table has `total` rows. `columns` are SQL, where `i` numbers a copy."""
    from django.db import connection

    meta, key = row._meta, row._meta.pk
    fresh = "printf('%032x', i)" if key.get_internal_type() == "UUIDField" else "i"
    values = {field.column: f'"{field.column}"' for field in meta.fields}
    values |= {key.column: fresh, **columns}
    names = ", ".join(f'"{column}"' for column in values)
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH RECURSIVE n(i) AS (SELECT {type(row).objects.count()} + 1 UNION ALL "
            f"SELECT i + 1 FROM n WHERE i < {total}) INSERT INTO {meta.db_table} "
            f"({names}) SELECT {', '.join(values.values())} FROM n, {meta.db_table} "
            f"WHERE {key.column} = "
            f"'{key.get_db_prep_value(row.pk, connection)}'"
        )


def fill_tallies(events: int) -> None:
    """As a worker would have, in the course of the 30 days that the events cover."""
    from django.db import connection

    from guardrails.ledger.models import Cursor
    from hydra_console.oversight.figures import FIGURES
    from hydra_console.oversight.models import Tally
    from hydra_console.oversight.tallies import CURSOR, EVER, QUARTER

    Tally.objects.all().delete()
    sums = ", ".join(f"sum(kind = '{kind}')" for kind in FIGURES.values())
    for agent in ("agent", "''"):
        for quarter in (f"strftime('%s', at) / {QUARTER}", EVER):
            with connection.cursor() as cursor:
                cursor.execute(
                    f"INSERT INTO {Tally._meta.db_table} (agent, quarter, last_seq, seconds_waited,"
                    f" {', '.join(FIGURES)}) SELECT {agent}, {quarter}, max(seq), 0, {sums} "
                    "FROM ledger_event NOT INDEXED WHERE agent != '' GROUP BY 1, 2"
                )
    Cursor.objects.update_or_create(name=CURSOR, defaults={"seq": events})


def add_agents(total: int) -> None:
    """Each has a model, and a request that waits."""
    from django.db import transaction

    from guardrails.accounts.machines import register_agent
    from guardrails.accounts.models import Agent
    from guardrails.autonomy import gate
    from guardrails.ledger.labels import SHELL
    from guardrails.promotions.registry import register_model

    with transaction.atomic():
        for number in range(Agent.objects.count(), total):
            agent, _ = register_agent(name=f"agent-{number}", actor=SHELL)
            register_model(
                name=f"model-{number}", agent=agent, champion="v1", baseline=0.9, actor=SHELL
            )
            gate.ask(action="promote", actor=agent)


def grow(*, agents: int, events: int, readings: int) -> None:
    from conclave.models import Alert, IntegrityCheck, Placement
    from guardrails.accounts.models import Agent
    from guardrails.approvals.models import Approval
    from guardrails.autonomy.models import Action, Override
    from guardrails.ledger.models import Event, Head
    from guardrails.playbooks.models import Run
    from guardrails.promotions.models import Evaluation, Reading, Reign

    add_agents(agents)
    whose = f"iif(i % 10 = 0, {Agent.objects.get(name=AGENT).pk}, 1 + i % {agents})"
    at = "datetime('now', '-5 days', -i || ' seconds')"
    numbered = {"agent_id": whose, "event_seq": "i"}
    multiply(
        Event.objects.filter(kind="action.allowed")[0],
        events,
        subject="'action:' || i",
        kind="iif(i % 97, iif(i % 7, 'action.allowed', 'action.denied'), 'approval.expired')",
        at=f"datetime('now', -(i * 7919 % {30 * 86400}) || ' seconds')",
        agent=f"(SELECT name FROM accounts_agent WHERE id = {whose})",
    )
    Head.objects.update(seq=events)
    fill_tallies(events)
    multiply(Reading.objects.earliest("pk"), readings, at=at, value="0.9 + (i & 7) / 100.0")
    multiply(Action.objects.filter(approval=None)[0], events // 2, agent_id=whose, created_at=at)
    approved = Approval.objects.filter(recorded_status="approved")[0]
    multiply(approved, events // 20, agent_id=whose, created_at=at)
    check = IntegrityCheck.objects.filter(source_seq=None)[0]
    multiply(check, events // 10, **numbered, occurred_at=at, passed="i % 97 > 0")
    multiply(Evaluation.objects.filter(passed=False)[0], events // 100, created_at=at)
    multiply(Override.objects.all()[0], events // 100, **numbered)
    ended = {"created_at": at, "ended_at": at, "recorded_status": "'failed'"}
    multiply(Run.objects.all()[0], events // 100, **ended)
    multiply(Alert.objects.all()[0], events // 100, **numbered, resolved_at=at)
    decided = {"decided_at": at, "decided_seq": "i", "decision": "'dismiss'"}
    multiply(Placement.objects.all()[0], events // 500, **numbered, **decided)
    former = Reign.objects.exclude(ended_at=None).filter(rolled_back=False)[0]
    multiply(former, agents + events // 1000, event_seq="0")


def fill(home: Path, whole: dict[str, int]) -> list[Any]:
    """A connection to the small console, and one to the large."""
    from django.core.management import call_command
    from django.db import connection, connections

    from hydra_console.demo import open_demo

    call_command("migrate", verbosity=0)
    (home / "broker" / "messages").mkdir(parents=True, exist_ok=True)
    open_demo()
    grow(**{name: count // 10 for name, count in whole.items()})
    connection.close()
    small = connection.copy()
    small.settings_dict["NAME"] = shutil.copy(connection.settings_dict["NAME"], home / "tenth")
    grow(**whole)
    return [small, connections["default"]]


def compare(databases: list[Any], paths: list[str]) -> bool:
    """Print each median processor time. The two take turns, so that both meet the same noise."""
    from django.db import connections
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from guardrails.accounts.keys import issue_key
    from guardrails.accounts.models import Person

    clients = {}
    for database in databases:
        connections["default"] = database
        admin = Person.objects.get(name="demo")
        token = issue_key(owner=admin, actor=admin).secret
        clients[database] = Client(headers={"Authorization": f"Bearer {token}"})
        clients[database].force_login(admin, "django.contrib.auth.backends.ModelBackend")

    def cost(path: str, database: Any) -> tuple[float, int]:
        connections["default"] = database
        with CaptureQueriesContext(database) as queries:
            began = time.process_time()
            assert clients[database].get(path).status_code == 200, path
            return (time.process_time() - began) * 1000, len(queries)

    passed = True
    print(f"{'':52}{'a tenth':>10}{'the whole':>10}{'ratio':>7}  queries")
    for path in paths or [*PAGES, *(f"/api/v1/{route}" for route in LISTS)]:
        rounds = [[cost(path, database) for database in databases] for _ in range(ROUNDS)]
        small, large = (statistics.median(each[side][0] for each in rounds) for side in (0, 1))
        (_, few), (_, many) = rounds[-1]
        holds = large <= 2 * small and many <= few
        passed &= holds
        figures = f"{small:7.0f} ms{large:7.0f} ms{large / small:7.1f}  {few} {many}"
        print(f"{path:52}{figures}{'' if holds else '  FAILS'}", flush=True)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"agents": 1000, "events": 10**6, "readings": 10**7}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("paths", nargs="*", help="measure only these")
    whole = vars(parser.parse_args())
    paths = whole.pop("paths")

    with temporary_store() as home:
        sys.exit(not compare(fill(home, whole), paths))


if __name__ == "__main__":
    main()
