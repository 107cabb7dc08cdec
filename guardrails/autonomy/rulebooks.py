"""Saving a rulebook, and making an agent follow one."""

from contextlib import suppress

from guardrails.accounts.models import Actor, Agent, Team
from guardrails.accounts.names import require_free_name
from guardrails.autonomy import events
from guardrails.autonomy.compiled import UnreadableRulebookError, compiled, rulebook_of
from guardrails.autonomy.models import Attachment, Rulebook
from guardrails.autonomy.operations import ATTACH_RULEBOOK, SAVE_RULEBOOK
from guardrails.refusals import ConflictError
from guardrails.rules.rulebooks.rulebook import CompiledRulebook, Rule
from guardrails.rules.text import require_name
from guardrails.rules.verifying import sha256


def check_rulebook(text: str) -> CompiledRulebook:
    """Compile it and run its tests, or refuse it with the line and the cause."""
    from guardrails.rules.rulebooks.reading import read_rulebook

    return read_rulebook(text, teams=set(Team.objects.values_list("name", flat=True)))


def save_rulebook(*, name: str, text: str, replaces: int | None = None, actor: Actor) -> Rulebook:
    """A known name gets a new version, unless the text is the same.

    `replaces` is the version that was edited, or 0 for none. It keeps two editors from undoing
    each other's work.
    """
    SAVE_RULEBOOK.require(actor)
    name = require_name(name)
    rules, digest = check_rulebook(text), sha256(text)
    with SAVE_RULEBOOK.writing(actor) as record:
        rulebook = Rulebook.objects.filter(name=name).first() or Rulebook(
            name=require_free_name(Rulebook, name), version=0, created_at=record.now
        )
        if rulebook.sha256 == digest:
            return rulebook
        if replaces not in (None, rulebook.version):
            raise ConflictError(
                f"Someone has saved version {rulebook.version} of {name} meanwhile. "
                "Compare your text with it before you save.",
                code="rulebook_changed",
            )
        if rulebook.version:
            with suppress(UnreadableRulebookError):  # saving anew is the way to mend that
                rulebook.first_names = _first_names(rulebook, rules)
        rulebook.version, rulebook.sha256 = rulebook.version + 1, digest
        rulebook.save()
        rulebook.versions.create(
            number=rulebook.version,
            text=text,
            sha256=digest,
            saved_by=actor.label,
            saved_at=record.now,
        )
        record(
            events.RulebookSaved,
            rulebook,
            version=rulebook.version,
            sha256=digest,
            first_names=rulebook.first_names,
        )
    return rulebook


def attach_rulebook(*, agent: Agent, rulebook: Rulebook | None, actor: Actor) -> Agent:
    """With None, the agent follows no rulebook."""
    with ATTACH_RULEBOOK.writing(actor, agent) as record:
        agent.refresh_from_db()
        previous = rulebook_of(agent)
        if previous == rulebook:
            return agent
        Attachment.objects.filter(agent=agent).delete()
        if rulebook:
            rulebook.refresh_from_db()
            Attachment.objects.create(agent=agent, rulebook=rulebook, attached_at=record.now)
        record(
            events.RulebookAttached,
            agent,
            agent=agent.name,
            rulebook=rulebook.name if rulebook else None,
            version=rulebook.version if rulebook else None,
            previous=previous.name if previous else None,
        )
    agent.refresh_from_db()
    return agent


def _first_names(rulebook: Rulebook, new: CompiledRulebook) -> dict[str, str]:
    """For each renamed rule, the name under which its spending is stored.

    Renaming must not reset a budget. So a new rule takes over the spending of a removed one that
    has the same actions and sum.
    """

    def measure(rule: Rule) -> object:
        return rule.budget and (set(rule.actions), rule.budget.sum and rule.budget.sum.text)

    before = {rule.name: rule for rule in compiled(rulebook).rules if rule.budget}
    after = {rule.name: rule for rule in new.rules if rule.budget}
    dropped = [rule for name, rule in before.items() if name not in after]
    names: dict[str, str] = dict(rulebook.first_names)
    for name in sorted(after.keys() - before.keys()):
        if like := next((old for old in dropped if measure(old) == measure(after[name])), None):
            dropped.remove(like)
            names[name] = names.get(like.name, like.name)
        elif any(
            names.get(other, other) == names.get(name, name) for other in after.keys() - {name}
        ):
            # A renamed rule still spends under this name, and two rules never share a budget.
            names[name] = f"{name} (version {rulebook.version + 1})"
    return names
