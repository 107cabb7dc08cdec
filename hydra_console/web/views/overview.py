"""What the agents have done lately, as charts and by agent."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from guardrails.accounts.models import Agent
from hydra_console.output.periods import midnight
from hydra_console.oversight.figures import with_last_heard
from hydra_console.oversight.models import Tally
from hydra_console.oversight.tallies import ALL_AGENTS, Counts
from hydra_console.web.bars import Bars, Series
from hydra_console.web.figures import features_in_use, linked_figures
from hydra_console.web.pages import Request, page
from hydra_console.web.paging import number_in, paged

PERIODS = {1: "Today", 7: "7 days", 30: "30 days", 90: "90 days"}
USUAL_DAYS = 7
HOUR = timedelta(hours=1)


@page
def overview(request: Request) -> HttpResponse:
    asked = number_in(request, "days")
    days = asked if asked in PERIODS else USUAL_DAYS
    starts, columns = _columns(days)
    since, search = starts[0], request.GET.get("q", "").strip()
    chosen = request.GET.get("agent", ALL_AGENTS)
    agents = with_last_heard(Agent.objects.all())
    agent = get_object_or_404(agents, name=chosen) if chosen else None
    listed = paged(
        request, agents.none() if agent else agents.filter(name__icontains=search), size=25
    )
    counts = Counts()
    tallies = counts.by_agent([chosen, *(each.name for each in listed)], since)

    def figures(name: str) -> dict[str, object]:
        linked = linked_figures(vars(tallies[name]), since=since, agent=name)
        return {**linked, "mean_wait": tallies[name].mean_wait}

    context = {
        **features_in_use(),
        "periods": PERIODS,
        "days": days,
        "since": since,
        "agent": agent,
        "search": search,
        "missing": counts.missing,
        "totals": figures(chosen),
        "charts": _charts(columns, counts.over_time(chosen, starts)),
        "page": listed,
        "agents": [(each, figures(each.name)) for each in listed],
    }
    return render(request, "overview/overview.html", context)


def _columns(days: int) -> tuple[list[datetime], list[str]]:
    """When each column of a chart starts, and its name. A day may have 23 or 25 hours."""
    zone, today = timezone.get_current_timezone(), timezone.localdate()
    if days == 1:
        start, end = midnight(today, zone), midnight(today + timedelta(days=1), zone)
        hours = [start + HOUR * each for each in range((end - start) // HOUR)]
        return hours, [f"{timezone.localtime(hour):%H:%M}" for hour in hours]
    dates = [today - timedelta(days=ago) for ago in reversed(range(days))]
    return [midnight(day, zone) for day in dates], [f"{day.day} {day:%b}" for day in dates]


def _charts(columns: Sequence[str], tallies: Sequence[Tally]) -> list[Bars]:
    """One with nothing to show is left out, so a team that has no models sees nothing of them."""

    def series(figure: str, tone: str) -> Series:
        return Series(figure.capitalize(), tone, [getattr(each, figure) for each in tallies])

    waits = [each.mean_wait or 0 for each in tallies]
    units = {"hours": 3600, "minutes": 60}
    unit = next((unit for unit, size in units.items() if max(waits) >= 3 * size), "seconds")
    in_units = [round(wait / units.get(unit, 1), 1) for wait in waits]
    charts = {
        "Calls to the gate": [
            series("allowed", "good"),
            series("asked", "wait"),
            series("denied", "bad"),
        ],
        "Mean time to decide": [Series(unit.capitalize(), "wait", in_units)],
        "Promotions and rollbacks": [series("promotions", "good"), series("rollbacks", "bad")],
        "Audits and integrity failures": [series("audits", "wait"), series("failures", "bad")],
    }
    drawn = (Bars(title, columns, stacked) for title, stacked in charts.items())
    return [chart for chart in drawn if not chart.is_empty]
