"""The oversight report, to read or print, and as files."""

from datetime import timedelta
from typing import Any

from django.http import Http404, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils import timezone

from guardrails.accounts.models import Team
from guardrails.approvals.events import ApprovalRejected
from guardrails.autonomy.events import SystemHalted
from guardrails.refusals import InvalidError
from guardrails.rules.chain import plain
from hydra_console.narration.stories import policy_in_words
from hydra_console.output import downloads
from hydra_console.output.periods import Period, read_period
from hydra_console.oversight.figures import ANSWERS, YES
from hydra_console.oversight.report import build_report
from hydra_console.web.figures import features_in_use, linked, linked_figures
from hydra_console.web.ledger_search import ledger_address
from hydra_console.web.pages import Request, page

MOST_ON_THE_PAGE = 500  # in each list of events

# A person may be rubber-stamping with this many answers, share approved, and median seconds.
LEAST_ANSWERS, LEAST_SHARE, LONGEST_WAIT = 20, 0.95, 10


@page
def report(request: Request) -> HttpResponse:
    try:
        period, team = _period(request), _team(request)
    except InvalidError as error:
        return _render(request, {"error": error}, status=400)
    found = build_report(period, request.user, team=team, most_listed=MOST_ON_THE_PAGE)
    within = {"since": period.since, "until": period.until, "team": found["team"]}
    context = {
        "report": found,
        "first_day": timezone.localdate(period.since),
        "last_day": timezone.localdate(period.until - timedelta.resolution),
        "made_at": timezone.now(),
        "totals": linked_figures(found["totals"], **within),
        "halts": linked(found["totals"]["halts"], kind=SystemHalted.KIND, **within),
        "agents": [
            (each, linked_figures(each, agent=each["name"], **within)) for each in found["agents"]
        ],
        "people": [_person(each, within) for each in found["people"]],
        "policies": _grouped(found["policies"]),
        "rubber_stamping": {
            "answers": LEAST_ANSWERS,
            "percent": round(LEAST_SHARE * 100),
            "seconds": LONGEST_WAIT,
        },
    }
    return _render(request, context)


@page
def download(request: Request, ending: str) -> HttpResponseBase:
    if ending not in ("csv", "json"):
        raise Http404
    try:
        found = build_report(_period(request), request.user, team=_team(request))
    except InvalidError as error:
        return _render(request, {"error": error}, status=400)
    if ending == "csv":
        return downloads.report_csv(found)
    return JsonResponse(plain(found), headers=downloads.saved_as("report.json"))


def _render(request: Request, context: dict[str, Any], status: int = 200) -> HttpResponse:
    context |= {"still": True, "teams": Team.objects.all(), **features_in_use()}
    return render(request, "overview/report.html", context, status=status)


def _period(request: Request) -> Period:
    since, until = (request.GET.get(name, "") for name in ("since", "until"))
    return read_period(since, until, timezone.get_current_timezone())


def _team(request: Request) -> Team | None:
    name = request.GET.get("team")
    team = Team.objects.filter(name=name).first()
    if name and not team:
        raise InvalidError(f"There is no team {name!r:.80}.")
    return team


def _person(person: dict[str, Any], within: dict[str, Any]) -> dict[str, Any]:
    theirs = {"actor": f"person:{person['name']}", **within}
    return {
        **person,
        "approved": linked(person["approved"], kind=",".join(YES), **theirs),
        "rejected": linked(person["rejected"], kind=ApprovalRejected.KIND, **theirs),
        "answers": ledger_address(kind=",".join(ANSWERS), **theirs),
        "may_be_rubber_stamping": person["approved"] + person["rejected"] >= LEAST_ANSWERS
        and person["share_approved"] >= LEAST_SHARE
        and person["median_wait_seconds"] < LONGEST_WAIT,
    }


def _grouped(policies: list[dict[str, Any]]) -> list[tuple[str, list[str], str]]:
    """Each different policy once, with the kind and the labels of all that have it."""
    groups: dict[str, list[str]] = {}
    for policy in policies:
        groups.setdefault(policy_in_words(policy["settings"]), []).append(policy["of"])
    return [(labels[0].partition(":")[0], labels, words) for words, labels in groups.items()]
