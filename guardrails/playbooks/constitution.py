"""The text that an agent swears to before it may change code."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from django.db.models import QuerySet

from guardrails.accounts.models import Actor, Agent
from guardrails.playbooks import events, progress
from guardrails.playbooks.models import Amendment, Oath, Run, Status
from guardrails.playbooks.operations import AMEND_CONSTITUTION, SWEAR
from guardrails.refusals import ConflictError, ForbiddenError
from guardrails.rules.text import require_text

ORIGINAL = Path(__file__).with_name("constitution.txt").read_text(encoding="utf-8")
LONGEST_CONSTITUTION = 20_000
SWEARERS = SWEAR.who


@dataclass(frozen=True)
class Constitution:
    text: str
    amendment: Amendment | None = None
    label: ClassVar[str] = "constitution:text"

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    def oaths(self) -> QuerySet[Oath]:
        """The oaths in force. Restoring an old text does not bring its oaths back."""
        return Oath.objects.filter(amendment=self.amendment, sha256=self.sha256)


def current_constitution() -> Constitution:
    latest = Amendment.objects.first()
    return Constitution(latest.text, latest) if latest else Constitution(ORIGINAL)


def oath_of(agent: Agent) -> Oath | None:
    return current_constitution().oaths().filter(agent=agent).first()


def require_oath(agent: Agent) -> Oath:
    if oath := oath_of(agent):
        return oath
    raise ForbiddenError(
        f"{agent.name} has not sworn an oath to the constitution as it now stands. The agent, or"
        " an admin for it, must swear first.",
        code="no_oath",
    )


def swear(*, agent: Agent, sha256: str, actor: Actor) -> Oath:
    with SWEAR.writing(actor, agent) as record:
        constitution = current_constitution()
        if sha256.lower() != constitution.sha256:
            raise ConflictError(
                "That is not the SHA-256 of the constitution as it now stands. Read it again.",
                code="digest_mismatch",
            )
        oath = oath_of(agent) or agent.oaths.create(
            amendment=constitution.amendment,
            sha256=constitution.sha256,
            sworn_by=actor.label,
            at=record.now,
            event_seq=record(
                events.OathSworn, agent, agent=agent.name, sha256=constitution.sha256
            ).seq,
        )
        for run in Run.objects.filter(project__agent=agent, recorded_status=Status.NEEDS_OATH):
            progress.queue(run, record)
            record(events.RunResumed, run, **progress.about(run))
    return oath


def amend(*, text: str, reason: str, actor: Actor) -> Constitution:
    """Replace the text, which voids every oath."""
    with AMEND_CONSTITUTION.writing(actor) as record:
        text = text.replace("\r\n", "\n")
        text = require_text(text, "The text", longest=LONGEST_CONSTITUTION) + "\n"
        reason = require_text(reason, "A reason")
        previous = current_constitution()
        if text == previous.text:
            raise ConflictError("That is the text as it stands. Nothing was amended.")
        amendment = Amendment.objects.create(
            text=text, reason=reason, actor=actor.label, at=record.now
        )
        amended = Constitution(text, amendment)
        record(
            events.ConstitutionAmended,
            amended,
            text=text,
            reason=reason,
            sha256=amended.sha256,
            previous=previous.sha256,
        )
    return amended
