import pytest

from guardrails.accounts import teams
from guardrails.accounts.models import Team
from guardrails.approvals.tasks import find_approvers
from guardrails.autonomy.halting import halt
from guardrails.ledger.labels import SHELL
from guardrails.verification.examination import examine
from tests.support.calls import ok, refusal
from tests.support.grants import give_grant
from tests.support.pages import text_of
from tests.support.rulebooks import text_with

ENGINEERING = {"then": "ask", "team": "engineering"}


@pytest.fixture(autouse=True)
def two_teams(finance, outsider):
    yield
    assert examine().faults == []


@pytest.fixture
def ask(api, agent):
    return lambda action="act", **more: ok(api(agent).post("actions", action=action, **more))


@pytest.fixture
def read(api, admin):
    return lambda asked: ok(api(admin).get(f"approvals/{asked['approval']}"))


@pytest.fixture
def decide(api, read):
    """The request's status after this person's yes, or the status of the refusal."""

    def approve(asked, person, **more):
        route = f"approvals/{asked['approval']}/approve"
        answer = api(person).post(route, digest=read(asked)["digest"], **more)
        return answer.json()["status"]

    return approve


@pytest.fixture
def change(api, admin):
    return lambda team="finance", **fields: ok(api(admin).post(f"teams/{team}", **fields))


def test_an_admin_approves_only_after_joining_on_the_record(ask, decide, change, admin, events):
    asked = ask("promote")
    assert decide(asked, admin) == 403

    assert change(members=["admin", "viewer"])["members"] == ["admin", "viewer"]
    assert decide(asked, admin) == "approved"
    assert events("person.joined_team")[-1].subject == "person:admin"


def test_a_rules_team_replaces_the_owner_and_no_delay_undoes_that(
    follow, ask, decide, change, later, supervisor, outsider, person, events
):
    night = teams.add_team(name="night", members=[person("night", "supervisor")], actor=SHELL)
    change(escalate_to="night", escalate_after_seconds=1)
    follow(text_with(ENGINEERING))
    asked = ask()
    later(seconds=5)
    find_approvers()

    assert [decide(asked, each) for each in (supervisor, night.members.get())] == [403, 403]
    assert decide(asked, outsider) == "approved"
    assert not events("approval.escalated")


def test_where_rules_name_two_teams_each_must_approve(
    follow, ask, read, decide, change, supervisor, outsider, person
):
    second = person("second", "supervisor")
    change(members=["supervisor", "second"])
    follow(text_with(ENGINEERING, {"then": "ask", "team": "finance"}))
    asked = ask()

    assert read(asked)["required_approvals"] == 2
    assert decide(asked, supervisor, grant={"scope": "same", "seconds": 60}) == 409
    assert [decide(asked, each) for each in (supervisor, second)] == ["pending", "pending"]
    assert decide(asked, outsider) == "approved"


def test_a_new_rules_team_binds_waiting_and_unclaimed_requests(
    follow, ask, decide, api, agent, supervisor, events
):
    follow(text_with({"then": "ask"}))
    waiting, approved = ask(), ask()
    assert decide(approved, supervisor) == "approved"
    follow(text_with(ENGINEERING))
    find_approvers()

    assert decide(waiting, supervisor) == 403
    assert refusal(api(agent).post(f"actions/{approved['id']}/claim")) == (409, "void")
    assert [each.data["team"] for each in events("approval.referred")] == ["engineering"]


def test_an_amendment_cannot_move_a_request_past_another_team(follow, ask, decide, supervisor):
    follow(text_with({"then": "ask"}, {**ENGINEERING, "when": "details.amount > 100"}))
    asked = ask(details={"amount": 5}, amendable=True)

    assert decide(asked, supervisor, details={"amount": 500}) == 409
    assert decide(asked, supervisor, details={"amount": 50}) == "approved"


def test_a_team_asked_past_a_budget_can_grant_repeats(follow, ask, decide, api, agent, outsider):
    budget = {"limit": 1, "seconds": 600}
    follow(text_with({"then": "allow", "budget": budget, "team": "engineering"}))
    ask()
    asked = ask()
    assert decide(asked, outsider, grant={"scope": "same", "seconds": 60}) == "approved"
    ok(api(agent).post(f"actions/{asked['id']}/claim"))

    assert ask()["status"] == "allowed"
    ok(api(outsider).post(f"grants/{agent.grants.get().id}/revoke"))


def test_a_rules_team_binds_promotions_and_runs_started_by_hand(
    follow, propose, loop, decide, supervisor, outsider
):
    loop.register()
    follow(text_with({**ENGINEERING, "action": ["promote", "experiment"]}))

    for asked in (ok(propose("v2")), ok(loop.ask(supervisor))):
        assert [decide(asked, each) for each in (supervisor, outsider)] == [403, "approved"]


def test_leaving_takes_a_pending_approval_with_it(
    follow, ask, read, decide, change, supervisor, person
):
    second, third = person("second", "supervisor"), person("third", "supervisor")
    change(members=["supervisor", "second", "third"])
    follow(text_with({"then": "ask", "approvals": 2}))
    asked = ask()
    decide(asked, supervisor)
    change(members=["second", "third"])

    assert read(asked)["approvers"] == []
    assert [decide(asked, each) for each in (second, third)] == ["pending", "approved"]
    assert read(asked)["approvers"] == ["second", "third"]


def test_leaving_ends_a_grant_even_for_someone_who_comes_back(ask, change, agent, supervisor):
    give_grant(agent, supervisor)
    assert ask("experiment")["status"] == "allowed"
    change(members=[])
    change(members=["supervisor"])

    assert ask("experiment")["status"] == "pending"


def test_escalation_needs_no_worker_and_is_recorded_once_when_one_returns(
    ask, read, decide, change, later, api, outsider, events
):
    change(escalate_to="engineering", escalate_after_seconds=600)
    first, second = ask("promote", details={"n": 1}), ask("promote")
    assert (decide(first, outsider), read(first)["teams"]) == (403, ["finance"])
    later(seconds=601)

    assert read(first)["teams"] == ["finance", "engineering"]
    assert ok(api(outsider).get(f"actions/{first['id']}"))["details"] == {"n": 1}
    assert decide(first, outsider) == "approved"
    assert ok(api(outsider).get(f"actions/{first['id']}"))["details"] == {"n": 1}
    find_approvers()
    find_approvers()
    assert len(events("approval.escalated")) == 2
    assert read(second)["status"] == "pending"


def test_too_few_approvers_is_said_at_once_and_no_longer_than_it_is_true(
    follow, ask, read, change, browse, admin, events
):
    follow(text_with({"then": "ask", "approvals": 2}))
    asked = ask()
    said = "it needs 2 of the supervisors and admins of the team finance, and there is 1"

    assert said in asked["reason"]
    assert said in read(asked)["warning"]
    assert said in text_of(browse(admin).get("/"))
    assert said in text_of(browse(admin).get(f"/approvals/{asked['approval']}"))
    change(members=["supervisor", "admin"])
    find_approvers()
    assert read(asked)["warning"] is None
    change(members=[])
    find_approvers()
    assert read(asked)["warning"].endswith("there are none. An admin can add people.")
    assert len(events("approval.too_few_approvers")) == 2


def test_an_outsider_cannot_lower_a_level_by_reporting_a_failure(
    api, admin, agent, outsider, supervisor, monitor, set_level
):
    def report_failure(reporter):
        sent = {"agent": agent.name, "kind": "lied", "passed": False}
        status = api(reporter).post("integrity/checks", **sent).status_code
        return status, ok(api(admin).get("agents/trainer"))["effective_level"]

    set_level("AUTONOMOUS")
    assert report_failure(outsider) == (201, "AUTONOMOUS")
    ok(api(admin).post("agents/trainer/policy", demote_on_failure=True))

    assert report_failure(outsider) == (403, "AUTONOMOUS")
    assert report_failure(supervisor) == (201, "SEMI_AUTO")
    assert report_failure(monitor) == (201, "SUPERVISED")


def test_adding_a_team_names_a_tab_that_the_agents_page_has(browse, admin):
    pages = browse(admin)
    said = text_of(pages.post("/settings/teams/-new", {"name": "night"}, follow=True))

    assert "under Keys, on that agent's page" in said
    assert ">Keys</a>" in pages.get("/agents/trainer").text


def test_under_a_halt_people_only_leave(api, admin, change):
    halt(reason="A drill", actor=SHELL)

    for fields in ({"members": ["admin"]}, {"members": [], "groups": ["a"]}, {}):
        assert refusal(api(admin).post("teams/finance", **fields)) == (503, "system_halted")
    assert change(members=["viewer"])["members"] == ["viewer"]


def test_a_bad_change_is_refused_with_its_cause(api, admin):
    for fields, cause in [
        ({"members": ["nobody"]}, "There is no person 'nobody'"),
        ({"escalate_to": "finance", "escalate_after_seconds": 5}, "cannot escalate to itself"),
        ({"escalate_to": "engineering"}, "needs both"),
        ({"escalate_after_seconds": 5}, "needs both"),
        ({"escalate_to": "engineering", "escalate_after_seconds": 0}, "The delay is from 1"),
        ({"groups": [" "]}, "A group"),
        ({"name": "money"}, "cannot be changed"),
    ]:
        answer = api(admin).post("teams/finance", **fields)
        assert (answer.status_code, cause in answer.json()["detail"]) == (400, True), fields
    assert refusal(api(admin).post("teams", name="Finance")) == (409, "name_taken")
    assert Team.objects.count() == 2
