"""Judges a call with what is stored of its agent: its level, rulebook, budgets and marks."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from django.utils import timezone

from guardrails.accounts.models import Agent
from guardrails.autonomy import events, sessions
from guardrails.autonomy.budgets import Budgets
from guardrails.autonomy.compiled import UnreadableRulebookError, compiled, rulebook_of
from guardrails.autonomy.marks import marks_on, set_marks
from guardrails.autonomy.models import Action
from guardrails.autonomy.queries import effective_level, permissions
from guardrails.ledger.writing import Recorder
from guardrails.rules.autonomy import Answer
from guardrails.rules.rulebooks.judging import Judgement, judge
from guardrails.rules.rulebooks.rulebook import Call


class Question:
    """May `agent` do this now? Asking records nothing. Whoever then lets it go ahead applies it."""

    def __init__(self, agent: Agent, action: str, details: Any, session: str = "") -> None:
        self.agent, self.session = agent, session
        self.rulebook = rulebook_of(agent)
        self.call = Call(action, details, effective_level(agent), permissions(agent))
        if self.rulebook:
            self.budgets = Budgets(agent, self.rulebook, timezone.now())
            self.call.spent = self.budgets.spent
            self.call.marks = lambda: {mark.name for mark in marks_on(agent, session)}
            self.call.workspace = lambda: sessions.workspace(agent.pk, session)

    def judge(self) -> Judgement:
        if stop := sessions.stop_of(self.agent, self.session):
            denied = f"'{self.call.action}' is denied, because a person stopped this session"
            return Judgement(Answer.DENIED, f"{denied}: {stop.reason}")
        if self.rulebook is None:
            return judge(None, self.call)
        named = f"(rulebook {self.rulebook.name}, version {self.rulebook.version})"
        try:
            rules = compiled(self.rulebook)
        except UnreadableRulebookError as error:
            return Judgement(Answer.DENIED, f"'{self.call.action}' is denied {named}. {error}")
        if not self.session:
            self.call.marks = lambda: rules.every_mark
        judgement = judge(rules, self.call)
        return replace(judgement, reason=f"{judgement.reason.removesuffix('.')} {named}.")

    def teams(self) -> dict[str, int] | None:
        """For `Kind.rule_teams`."""
        judgement = self.judge()
        return judgement.teams if judgement.answer is Answer.PENDING else None

    def apply(
        self, judgement: Judgement, record: Recorder, *, spend: bool = True
    ) -> dict[str, Any]:
        """Set the call's marks and charge its budgets. Return what its event says of that."""
        spends = [self.budgets.spend(*each) for each in judgement.spends.items()] if spend else []
        return {
            "session": self.session,
            "marks": set_marks(self.agent, self.session, judgement.marks, record.now),
            "spends": {each.rule: each.digest for each in spends},
        }

    def go_ahead(self, record: Recorder, *, approved: bool = False) -> None:
        """`apply`, for a promotion, a run, a seal or a rollback, with an event of its own."""
        if self.rulebook is None:
            return
        applied = self.apply(self.judge(), record, spend=not approved)
        if applied["marks"] or applied["spends"]:
            agent, action = self.agent, self.call.action
            record(events.RulebookApplied, agent, agent=agent.name, action=action, **applied)


def asking_again(action: Action) -> Question:
    """The same call, under the rulebook and the level of now."""
    agent, session = action.agent, action.session
    question = Question(agent, action.name, action.final_details, session)
    if action.answer == Answer.ALLOWED or action.claimed_at:
        # It has been charged and has left its marks, and neither may count against it.
        marked_at = action.claimed_at or action.created_at
        question.call.spent = lambda rule: Decimal(0)
        question.call.marks = lambda: {
            m.name for m in marks_on(agent, session) if m.at != marked_at
        }
    return question
