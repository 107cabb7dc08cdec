"""A marker in an owned agent's details and diff reaches nobody outside its team."""

import html
import re
from collections import Counter
from urllib.parse import urlsplit

import pytest
from django.urls import resolve

from guardrails.autonomy import approving, gate
from guardrails.ledger.models import Event
from guardrails.playbooks.models import Attempt
from guardrails.verification.receipts import has_receipt
from tests.hydra_console.api.roles import all_calls
from tests.support.calls import ok
from tests.support.pages import text_of
from tests.support.repositories import CAREFUL_DIVIDE
from tests.support.rulebooks import text_with

PART = "zanzi"  # a search page repeats what was typed
MARKER = f"{PART}bar7"
DETAILS = {"command": f"rm -rf {MARKER}", "cwd": f"/{MARKER}", "amount": 31337, MARKER: 1}
RULEBOOK = text_with(
    {"action": "shell", "then": "ask", "grantable": True},
    {
        "action": "read",
        "then": "allow",
        "budget": {"sum": "details.amount", "limit": 40000, "seconds": 600},
    },
    {"action": "wire", "then": "ask", "team": "engineering"},
    titles={"read": "Read {cwd}"},
)
ORACLE = text_with({"action": "*", "then": "deny", "when": f"details.cwd.contains('{PART}')"})
SEEN_OF_EACH_ROUTE = 3


@pytest.fixture
def calls(finance, outsider, follow, agent, supervisor):
    """Allowed, waiting, granted, and amended and claimed."""
    follow(RULEBOOK)

    def ask(action, **more):
        return gate.ask(
            action=action, details=DETAILS | more, session="s", amendable=True, actor=agent
        )

    made = [ask("read"), ask("shell"), ask("shell", n=1), ask("shell", n=2)]
    granted, amended = (each.approval for each in made[2:])
    terms = {"scope": "same", "seconds": 600}
    approving.approve(approval=granted, digest=granted.digest, grant=terms, actor=supervisor)
    approving.approve(approval=amended, digest=amended.digest, details=DETAILS, actor=supervisor)
    for approved in made[2:]:
        gate.claim(action=approved, details=approved.details, actor=agent)
    return [*made, ask("shell", n=1)]


def body_of(response):
    return b"".join(response).decode(errors="replace")


def crawl(client, urls):
    """Each address that links and forms lead to, with what it answers."""
    queue, seen, counts = list(urls), set(urls), Counter()
    for url in queue:
        body = body_of(client.get(url))
        yield url, body
        for link in map(html.unescape, re.findall(r'(?:href|action)="(/[^"#]*)', body)):
            if link not in seen and not link.startswith(("/static/", "/api/", "/settings/")):
                seen.add(link)
                route = resolve(urlsplit(link).path).route
                counts[route] += 1
                queue += [link] * (counts[route] <= SEEN_OF_EACH_ROUTE)


def test_an_outsider_finds_the_marker_nowhere(
    propose, calls, loop, api, browse, outsider, viewer, supervisor
):
    source = CAREFUL_DIVIDE["calculator.py"].replace("quotient.", f"quotient, {MARKER}.")
    patch = loop.repository.patch(CAREFUL_DIVIDE | {"calculator.py": source})
    runs = [loop.register("SEMI_AUTO").start(patch, feature_description=MARKER)]
    loop.set_level("SUPERVISED")
    runs.append(loop.start(patch))
    judged = ok(propose("v2", metadata={"prompt": MARKER}))
    receipts = [event.seq for event in Event.objects.all() if has_receipt(event)]
    pages = [
        *(f"/actions/{each.id}" for each in calls),
        *(f"/approvals/{each.approval_id}" for each in calls if each.approval),
        *(f"/approvals/{run['approval']}" for run in (*runs, judged)),
        f"/evaluations/{judged['id']}",
        f"/approvals/{calls[1].approval_id}/amend-as-json",
        f"/rulebooks/desk/edit?like={calls[0].id}",
        f"/sessions/{calls[0].id}",
        f"/runs/{runs[0]['id']}",
        f"/runs/attempts/{Attempt.objects.get().id}.diff",
        f"/agents/trainer/actions?q={PART}",
        f"/?q={PART}",
        *(f"/overview/report{ending}" for ending in ("", ".csv", ".json")),
    ]
    answers = [
        *(f"actions/{each.id}" for each in calls),
        f"approvals/{calls[1].approval_id}",
        f"runs/{runs[0]['id']}",
        f"evaluations/{judged['id']}",
        *(f"events/{seq}/receipt" for seq in receipts),
    ]
    lists = {call.route[4:] for call in all_calls() if re.fullmatch("GET [^<]+", call.route)}

    inside, outside = browse(supervisor), browse(outsider)
    assert [url for url in pages if MARKER not in body_of(inside.get(url))] == []
    assert [url for url in answers if MARKER not in body_of(api(viewer).get(url))] == []
    assert [url for url, body in crawl(outside, pages) if MARKER in body] == []
    assert [url for url in (*answers, *lists) if MARKER in body_of(api(outsider).get(url))] == []


def test_a_monitor_is_in_no_team_and_reads_no_private_metadata(propose, api, monitor, request):
    route = f"evaluations/{ok(propose('v2', metadata={'prompt': MARKER}))['id']}"
    assert ok(api(monitor).get(route))["metadata"] == {"prompt": MARKER}

    request.getfixturevalue("finance")

    assert ok(api(monitor).get(route))["metadata"] is None


def test_no_search_replay_or_budget_tells_an_outsider_what_the_details_hold(
    calls, api, browse, outsider, viewer
):
    def learnt_by(person):
        pages = browse(person)
        return [
            len(ok(api(person).get("actions", q=PART))["results"]),
            len(pages.get(f"/sessions/{calls[0].id}", {"q": PART}).context["calls"]),
            len(ok(api(person).post("rulebooks/desk/replay", text=ORACLE))["changes"]),
            pages.get("/rulebooks/desk").context["replay"].requests,
            text_of(pages.get("/agents/trainer")).count("8,663"),
        ]

    assert learnt_by(viewer) == [5, 5, 5, 5, 1]
    assert learnt_by(outsider) == [0, 0, 0, 0, 0]


def test_a_team_that_is_asked_reads_that_request_and_no_other(calls, api, agent, outsider, admin):
    asked = gate.ask(action="wire", details=DETAILS, actor=agent)

    listed = ok(api(outsider).get("actions"))["results"]
    assert [each["details"] for each in listed] == [DETAILS, *[None] * len(calls)]
    assert listed[-2]["title"] == "Allow 'shell' once for trainer"
    assert [e["id"] for e in ok(api(outsider).get("actions", q=PART))["results"]] == [str(asked.id)]
    assert ok(api(admin).get(f"actions/{calls[0].id}"))["details"] == DETAILS


def test_a_console_with_no_teams_shows_a_supervisor_nothing_of_them(browse, supervisor, agent):
    asked = gate.ask(action="promote", actor=agent)
    urls = ["/", "/agents/trainer", "/agents/trainer/access", "/settings/people"]

    for url in (*urls, "/settings/channels", f"/approvals/{asked.approval_id}"):
        assert "team" not in text_of(browse(supervisor).get(url)).lower(), url
