"""Prometheus series for each agent and each model, up to a bound on how many there are."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from django.db.models import Count, OuterRef, Subquery
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from guardrails.accounts.models import Agent
from guardrails.approvals.models import Approval
from guardrails.autonomy.models import Hold
from guardrails.autonomy.queries import effective_level
from guardrails.promotions.models import Alarm, GovernedModel, Reading
from hydra_console.oversight.figures import FIGURES, with_last_heard
from hydra_console.oversight.tallies import Counts

# The oldest agents and models get series, so that a new one never takes away another's.
MOST_WITH_SERIES = 200


def agent_series() -> Iterator[Metric]:
    working = Agent.objects.filter(ceased_at=None).order_by("pk")
    agents = list(with_last_heard(working)[:MOST_WITH_SERIES])
    holds = list(Hold.objects.in_force())
    waiting = Approval.objects.waiting().filter(agent__in=agents).order_by()
    counts = dict(waiting.values_list("agent").annotate(Count("pk")))
    yield GaugeMetricFamily(
        "hydra_agents_without_series",
        f"Agents past the first {MOST_WITH_SERIES}.",
        working.count() - len(agents),
    )
    yield _gauges(
        "agent_level",
        "With its holds, from 0 for LOCKDOWN to 3 for AUTONOMOUS.",
        {agent.name: effective_level(agent, holds).value for agent in agents},
    )
    yield _gauges(
        "agent_waiting_requests",
        "Its requests that wait for a person.",
        {agent.name: counts.get(agent.pk, 0) for agent in agents},
    )
    yield _gauges(
        "agent_last_heard_timestamp_seconds",
        "When it last caused an event; 0 if never.",
        {agent.name: timestamp(agent.last_heard) for agent in agents},
    )
    events = CounterMetricFamily(
        "hydra_agent_events", "Events about it, by kind.", labels=["agent", "kind"]
    )
    for name, tally in Counts().by_agent([agent.name for agent in agents]).items():
        for figure, kind in FIGURES.items():
            events.add_metric([name, kind], getattr(tally, figure))
    yield events


def model_series() -> Iterator[Metric]:
    newest = Reading.objects.filter(model=OuterRef("pk")).order_by("-at").values("value")[:1]
    every = GovernedModel.objects.select_related("current_reign").order_by("pk")
    models = list(every.annotate(fitness=Subquery(newest))[:MOST_WITH_SERIES])
    alarms = Alarm.objects.filter(cleared_at=None, model__in=models).order_by()
    counts = dict(alarms.values_list("model").annotate(Count("pk")))
    yield GaugeMetricFamily(
        "hydra_models_without_series",
        f"Models past the first {MOST_WITH_SERIES}.",
        every.count() - len(models),
    )
    yield _gauges(
        "model_baseline",
        "Its champion's baseline.",
        {model.name: model.reign.baseline for model in models},
    )
    yield _gauges(
        "model_fitness",
        "Its newest reading; absent if it has none.",
        {model.name: model.fitness for model in models if model.fitness is not None},
    )
    yield _gauges(
        "model_degraded_readings",
        "How many readings in a row were degraded.",
        {model.name: model.degraded_streak for model in models},
    )
    yield _gauges(
        "model_open_alarms",
        "Its alarms whose cause is still there.",
        {model.name: counts.get(model.pk, 0) for model in models},
    )


def timestamp(moment: datetime | None) -> float:
    """Never is 0 and not absent, since an alert on an absent series does not fire."""
    return moment.timestamp() if moment else 0


def _gauges(name: str, meaning: str, values: Mapping[str, float]) -> Metric:
    """The first word of `name`, "agent" or "model", is the label."""
    family = GaugeMetricFamily(f"hydra_{name}", meaning, labels=[name.partition("_")[0]])
    for owner, value in values.items():
        family.add_metric([owner], value)
    return family
