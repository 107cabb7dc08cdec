"""Each column of each table is verified, or the manual says why it is not."""

import re
import uuid
from datetime import timedelta
from pathlib import Path

import pytest
from django.apps import apps
from django.db import IntegrityError, models, transaction
from django.utils import timezone

from guardrails.accounts import identities, machines, teams
from guardrails.autonomy import approving, gate, halting, holds, levels, rulebooks
from guardrails.autonomy.sessions import stop_session
from guardrails.ledger.labels import SHELL
from guardrails.ledger.replay import Rows
from guardrails.ledger.tables import TABLES
from guardrails.ledger.writing import writing
from guardrails.playbooks import constitution
from guardrails.rules.autonomy import AutonomyLevel
from guardrails.verification import state
from guardrails.verification.examination import Examination, examine
from hydra_console.integrations.notifications.channels import add_channel
from tests.support.calls import ok
from tests.support.grants import give_grant

MANUAL = Path(__file__).parents[3] / "docs" / "ledger.md"
RULEBOOK = """rules:
  - {name: a, action: pay, then: allow, mark: m, budget: {limit: 5, seconds: 60}}
  - {name: b, action: wire, then: ask, team: backup, approvals: 2}
"""


@pytest.fixture
def lived_in(
    api,
    agent,
    other_agent,
    admin,
    supervisor,
    link,
    mlflow,
    promote,
    propose,
    report,
    approve,
    conclave,
    agenda_item,
    carry,
    loop,
):
    """At least one row in each declared table."""
    promote("v2")
    assert ok(report(0.1, 0.1, 0.1))["rolled_back"]
    ok(report(*[0.1] * 30))
    ok(propose("v3"))
    machines.change_agent_policy(agent=agent, policy={"claim_window_seconds": 60}, actor=admin)
    levels.set_action_minimum(agent=agent, action="refund", minimum=None, actor=admin)
    claimed, _waiting = (gate.ask(action="refund", actor=agent) for _ in range(2))
    ok(approve(claimed.approval_id))
    gate.claim(action=claimed, actor=agent)
    grant = give_grant(agent, admin, "refund", {"amount": 5})
    assert gate.ask(action="refund", details={"amount": 5}, actor=agent).grant == grant
    amended = gate.ask(action="refund", amendable=True, actor=agent).approval
    approving.approve(approval=amended, digest=amended.digest, details={"amount": 1}, actor=admin)
    backup = teams.add_team(name="backup", members=[admin], actor=admin)
    rulebook = rulebooks.save_rulebook(name="shop", text=RULEBOOK, actor=admin)
    rulebooks.attach_rulebook(agent=other_agent, rulebook=rulebook, actor=admin)
    for session in ("a session", "", ""):
        assert gate.ask(action="pay", session=session, actor=other_agent).answer == "allowed"
    stop_session(agent=other_agent, session="a session", reason="No", actor=admin)
    conclave.resolve(conclave.alert(days=3))
    carry(agenda_item, "defer")
    team = teams.add_team(name="shop", escalate_to=backup, escalate_after_seconds=60, actor=admin)
    teams.set_owner(agent=other_agent, team=team, actor=admin)
    assert gate.ask(action="wire", actor=other_agent).approval.shortage
    identities.admit(identities.Vouched("https://id.example.org", "7", "sso", "viewer"))
    add_channel(name="hook", kind="webhook", url=mlflow.url, agents=[other_agent], actor=admin)
    constitution.amend(text="Do no harm.", reason="Shorter", actor=admin)
    ok(api(admin).post(f"runs/{loop.register('SUPERVISED').start()['id']}/cancel", reason="No"))
    loop.start(loop.careful, actor=admin)
    with writing(SHELL) as record:
        holds.place_hold(other_agent, AutonomyLevel.LOCKDOWN, record, reason="x", source=SHELL)
    halting.halt(reason="A drill", actor=SHELL)
    halting.vote_to_resume(reason="Over", actor=admin)


def test_what_is_not_verified_is_exactly_what_the_manual_excuses():
    unverified = set()
    for model in apps.get_models():
        name, table = model._meta.model_name, TABLES.get(model._meta.label_lower)
        if table:
            unverified |= {f"{name}.{column}" for column in table.exempt}
        elif model.__module__.startswith(("guardrails.", "conclave.", "hydra_console.")):
            unverified.add(name)
    rows = MANUAL.read_text().partition("| Not compared |")[2].partition("\n\n")[0].splitlines()
    excused = {name for row in rows[2:] for name in re.findall("`(.+?)`", row.split("|")[1])}

    assert unverified == excused, "See the top of guardrails/ledger/tables.py."


def other_values(field, value):
    """Values to try in place of `value`, until the database takes one."""
    if field.is_relation:
        others = field.related_model._base_manager.exclude(pk=value)
        return [
            *others.values_list("pk", flat=True),
            *[None] * (value is not None),
            other_key(field),
        ]
    if field.choices:
        return [choice for choice, _ in field.flatchoices if choice != value]
    for kind, change in [
        (models.BooleanField, lambda: not value),
        (models.DateTimeField, lambda: (value or timezone.now()) + timedelta(microseconds=1)),
        (models.UUIDField, uuid.uuid4),
        (models.JSONField, lambda: {"edited": value}),
        (models.BinaryField, lambda: b"edited"),
        (
            models.IntegerField | models.FloatField | models.DecimalField,
            lambda: (value or 0) + 1000,
        ),
    ]:
        if isinstance(field, kind):
            return [change()]
    return [f"x{value}"[: field.max_length].swapcase()]


def other_key(field):
    return uuid.uuid4() if isinstance(field.target_field, models.UUIDField) else 10**6


def edits(table, field):
    """Each way to edit this column of a row."""
    for row in table.rows.order_by("pk"):
        if field.many_to_many:
            related = getattr(row, field.name)
            yield lambda related=related: related.set(
                related.model.objects.exclude(pk__in=related.all())[:]
            )
            continue
        one = table.model._base_manager.filter(pk=row.pk)
        for value in other_values(field, getattr(row, field.attname)):
            yield lambda one=one, value=value: one.update(**{field.attname: value})


def is_reported(table, saved, edit):
    """None if the database itself refuses the edit."""
    rows = Rows()
    rows.restore({**saved, "held": {table.name: saved["held"].get(table.name, {})}})
    try:
        with transaction.atomic():
            edit()
            faults = [*state.compare(table, rows), *state.surplus(table, rows)]
            transaction.set_rollback(True)
    except IntegrityError:
        return None
    return bool(faults)


def test_an_edit_of_any_column_and_a_deleted_row_are_reported(lived_in):
    assert examine().faults == []
    replayed = Examination()
    replayed.read_on()
    saved, unnoticed = replayed.rows.saved(), []

    for table in TABLES.values():
        assert table.rows.exists(), f"Add a row of {table.name} to `lived_in`."
        assert not is_reported(table, saved, lambda: None)
        meta = table.model._meta
        for field in (*meta.fields, *meta.many_to_many):
            if field.name in table.exempt or isinstance(field, models.AutoField):
                continue
            results = (is_reported(table, saved, edit) for edit in edits(table, field))
            if not next((each for each in results if each is not None), False):
                unnoticed.append(str(field))
        last = table.model._base_manager.filter(pk=table.rows.latest("pk").pk)
        if not is_reported(table, saved, lambda last=last: last._raw_delete(last.db)):
            unnoticed.append(f"deleting from {table.name}")

    assert unnoticed == []
