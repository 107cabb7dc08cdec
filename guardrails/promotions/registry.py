"""Putting a model under the console's care, and changing its policy."""

from collections.abc import Mapping
from typing import Any

from guardrails.accounts.models import Actor, Agent
from guardrails.accounts.names import require_free_name
from guardrails.accounts.operations import CHANGE_POLICY
from guardrails.ledger.policies import apply_settings, settings_of
from guardrails.promotions import events
from guardrails.promotions.alarms import NO_DATA, clear_alarms
from guardrails.promotions.champions import crown
from guardrails.promotions.models import GovernedModel, Reign
from guardrails.promotions.operations import REGISTER_MODEL
from guardrails.promotions.policy import ModelPolicy
from guardrails.rules.numbers import Direction, require_number
from guardrails.rules.text import require_line


def register_model(
    *,
    name: str,
    agent: Agent,
    champion: str,
    baseline: float,
    digest: str = "",
    direction: str = Direction.HIGHER,
    policy: Mapping[str, Any] | None = None,
    actor: Actor,
) -> GovernedModel:
    with REGISTER_MODEL.writing(actor, agent) as record:
        model = GovernedModel(
            name=require_free_name(GovernedModel, name),
            agent=agent,
            direction=Direction(direction),
            listening_since=record.now,
        )
        apply_settings(model, ModelPolicy, policy or {})
        model.save()
        first = Reign(
            cause=Reign.Cause.REGISTERED,
            version=require_line(champion, "The champion's version"),
            digest=require_line(digest, "The digest", optional=True),
            baseline=require_number(baseline, "The baseline"),
        )
        settings = settings_of(model, ModelPolicy)
        crown(model, first, record, events.ModelRegistered, direction=direction, policy=settings)
    return model


def change_model_policy(
    *, model: GovernedModel, policy: Mapping[str, Any], actor: Actor
) -> GovernedModel:
    """Change the settings given, and keep the rest. The trigger keeps its counts."""
    with CHANGE_POLICY.writing(actor, model) as record:
        model.refresh_from_db()
        changes = apply_settings(model, ModelPolicy, policy)
        if changes:
            record(events.ModelPolicyChanged, model, agent=model.agent.name, changes=changes)
        if "expected_interval_seconds" in changes:
            model.listening_since = record.now
            clear_alarms(model, [NO_DATA], record)
        model.save()
    return model
