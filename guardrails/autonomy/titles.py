"""Titles are made when they are shown, so that erasing the details erases them."""

from contextlib import suppress

from guardrails.approvals.models import Approval
from guardrails.autonomy.compiled import UnreadableRulebookError, compiled, rulebook_of
from guardrails.autonomy.models import Action
from guardrails.rules.rulebooks.titles import make_title


def title_of(action: Action) -> str:
    """For a list, select the agent's rulebook with each row: see `compiled.TO_RULEBOOK`."""
    if action.details_erased:
        return plain_summary(action)
    template = None
    if rulebook := rulebook_of(action.agent):
        with suppress(UnreadableRulebookError):
            template = compiled(rulebook).title_template(action.name)
    return make_title(action.name, action.details, template)


def approval_title(approval: Approval) -> str:
    """Only an action has details. Any other request's title is its summary."""
    action = getattr(approval, "action", None)
    return title_of(action) if action else approval.summary


def plain_summary(action: Action) -> str:
    """What stands in a title's place where the details may not be read, or are gone."""
    if action.answer == "pending":
        return f"Allow '{action.name}' once for {action.agent.name}"
    return action.name
