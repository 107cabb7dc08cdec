"""Who oversaw what in a period. It is counted from the ledger's events, never from the tallies."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import median
from typing import Any

from django.db.models import Count, Min

from guardrails.accounts.events import OwnerChanged
from guardrails.accounts.models import Account, Team
from guardrails.approvals.events import ApprovalApproved, ApprovalRejected
from guardrails.autonomy.contents import event_titles
from guardrails.autonomy.events import SystemHalted
from guardrails.ledger.labels import name_in
from guardrails.ledger.models import Event, EventQuerySet, Head
from guardrails.verification.queries import standing
from hydra_console.narration import called, narrate_text
from hydra_console.output.ledger_search import concerning_team
from hydra_console.output.periods import Period
from hydra_console.oversight import incidents
from hydra_console.oversight.figures import (
    ANSWERS,
    FIGURE_OF,
    FIGURES,
    YES,
    requested_at,
    seconds_between,
)
from hydra_console.oversight.in_force import SETTING_EVENTS, InForce

MOST_LISTED = 10_000  # in each list of events; the figures count them all
TITLES_AT_ONCE = 400

Row = dict[str, Any]


def build_report(
    period: Period, reader: Account, *, team: Team | None = None, most_listed: int = MOST_LISTED
) -> Row:
    """The shape is that of `GET report`. Lists of events hold the newest, and say what is cut."""
    newest = Head.objects.get().seq  # so that all parts agree, whatever is written meanwhile
    before_end = Event.objects.filter(seq__lte=newest, at__lt=period.until)
    events = before_end.filter(at__gte=period.since)
    in_force, unreadable = _in_force(before_end)
    agents = set(in_force.agents)
    if team:
        events = events.filter(concerning_team(team.name))
        kept = {name for name in agents if in_force.agents[name].team == team.name}
        agents &= kept | set(events.of(OwnerChanged).values_list("agent", flat=True))
    counts = _counts(events)
    listed = {
        "decisions": events.of(ApprovalApproved, ApprovalRejected),
        "incidents": incidents.among(events),
        "changes": events.of(*SETTING_EVENTS),
    }
    shown = {name: list(found.order_by("-seq")[:most_listed]) for name, found in listed.items()}
    return {
        "since": period.since,
        "until": period.until,
        "team": team and team.name,
        "totals": {
            **{figure: sum(own[figure] for own in counts.values()) for figure in FIGURES},
            "halts": _halts(period, before_end),
        },
        "agents": [_agent(name, in_force, period, counts[name]) for name in sorted(agents)],
        "policies": [
            {"of": label, "agent": in_force.owners[label], "settings": settings}
            for label, settings in sorted(in_force.policies.items())
            if in_force.owners[label] in agents
        ],
        "people": list(_people(events)),
        "decisions": list(_decisions(shown["decisions"], reader)),
        "incidents": [
            {**_event_row(each), "incident": incidents.incident_of(each).name}
            for each in shown["incidents"]
        ],
        "changes": [_event_row(each) for each in shown["changes"]],
        "left_out": {
            name: listed[name].count() - most_listed if len(rows) == most_listed else 0
            for name, rows in shown.items()
        },
        "ledger": _ledger(before_end) | {"unreadable": unreadable},
    }


def _in_force(events: EventQuerySet) -> tuple[InForce, list[int]]:
    """Also returns the numbers of damaged events, which it skips so that the report still opens."""
    in_force, unreadable = InForce(), []
    for event in events.of(*SETTING_EVENTS).iterator():
        try:
            in_force.apply(event)
        except (LookupError, TypeError, ValueError, AttributeError):
            unreadable.append(event.seq)
    return in_force, unreadable


def _counts(events: EventQuerySet) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    grouped = events.filter(kind__in=FIGURE_OF).order_by().values_list("agent", "kind")
    for agent, kind, count in grouped.annotate(Count("seq")):
        counts[agent][FIGURE_OF[kind]] = count
    return counts


def _halts(period: Period, events: EventQuerySet) -> int:
    """Those that began in the period. A further reason for a halt in force is no new halt."""
    halts = events.of(SystemHalted).order_by().values("subject").annotate(began=Min("at"))
    return halts.filter(began__gte=period.since).count()


def _agent(name: str, in_force: InForce, period: Period, counts: Counter[str]) -> Row:
    settings = in_force.agents[name]
    return {
        "name": name,
        "level": in_force.level(name, period.until).name,
        "team": settings.team,
        "rulebook": settings.rulebook,
        "rulebook_version": in_force.rulebook_versions.get(settings.rulebook or ""),
        "actions": settings.actions,
        **{figure: counts[figure] for figure in FIGURES},
    }


def _people(events: EventQuerySet) -> Iterator[Row]:
    answers = events.filter(kind__in=ANSWERS, actor__startswith="person:").order_by()
    waits, yeses = defaultdict(list), Counter[str]()
    for actor, kind, at, requested in answers.values_list("actor", "kind", "at", requested_at()):
        waits[actor].append(seconds_between(requested, at))
        yeses[actor] += kind in YES
    for actor, own in sorted(waits.items()):
        yield {
            "name": name_in(actor),
            "approved": yeses[actor],
            "rejected": len(own) - yeses[actor],
            "share_approved": yeses[actor] / len(own),
            "median_wait_seconds": round(median(own), 3),
        }


def _decisions(events: list[Event], reader: Account) -> Iterator[Row]:
    for start in range(0, len(events), TITLES_AT_ONCE):
        some = events[start : start + TITLES_AT_ONCE]
        titles = event_titles(reader, some)
        for event in some:
            data = event.data
            yield {
                "event": event.seq,
                "at": event.at,
                "agent": event.agent,
                "approval": name_in(event.subject),
                "title": titles.get(event.subject) or data.get("summary", ""),
                "outcome": FIGURE_OF[event.kind],
                "people": data.get("approvers") or [called(event.actor)],
                "comment": data.get("comment") or data.get("reason", ""),
            }


def _event_row(event: Event) -> Row:
    return {
        "event": event.seq,
        "at": event.at,
        "kind": event.kind,
        "agent": event.agent or None,
        "sentence": narrate_text(event.body),
    }


def _ledger(events: EventQuerySet) -> Row:
    facts = standing()
    verification = facts["verification"]
    return {
        "last_event": events.values_list("seq", flat=True).last() or 0,
        "verified_through": verification.seq if verification else 0,
        "verified_at": verification and verification.finished_at,
        "faults": [fault["message"] for fault in verification.faults] if verification else [],
        "witnessed_through": facts["witnessed_through"],
    }
