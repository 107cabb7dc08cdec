import pytest

from guardrails.accounts import machines, people
from guardrails.autonomy import grants, halting
from guardrails.ledger.labels import SHELL
from guardrails.verification.examination import examine
from tests.support.calls import ok, refusal
from tests.support.rulebooks import text_with

RULES = text_with(
    {"when": "details.n > 0", "then": "ask", "grantable": True},
    {"when": "details.n == 7", "then": "ask"},
    {"when": "details.n == 8", "then": "deny"},
    {"when": "details.n == 9", "then": "ask", "approvals": 2},
    {"when": "'web' in session.marks", "then": "ask"},
    {"action": "fetch", "then": "allow", "mark": "web"},
)


@pytest.fixture
def ask(follow, api, agent):
    follow(RULES)
    return lambda n, session="s", action="act", by=agent: (
        api(by).post("actions", action=action, details={"n": n}, session=session).json()
    )


@pytest.fixture
def grant(ask, api, agent, supervisor):
    def give(n=1, scope="same", seconds=600, **terms):
        asked = ask(n)
        route = f"approvals/{asked['approval']}"
        digest = ok(api(supervisor).get(route))["digest"]
        terms = {"scope": scope, "seconds": seconds, **terms}
        answer = api(supervisor).post(f"{route}/approve", digest=digest, grant=terms)
        api(agent).post(f"actions/{asked['id']}/claim", details={"n": n})
        return answer

    return give


def test_a_grant_covers_the_same_call_until_its_uses_are_spent(
    ask, grant, follow, other_agent, events, api, viewer
):
    follow(RULES, other_agent)
    ok(grant(uses=2))

    others = [ask(2), ask(1, session="t"), ask(1, by=other_agent)]
    repeats = [ask(1) for _ in range(3)]

    assert {each["status"] for each in others} == {"pending"}
    assert [each["status"] for each in repeats] == ["allowed", "allowed", "pending"]
    [listed] = ok(api(viewer).get("grants"))["results"]
    assert (listed["status"], listed["used"]) == ("ended", 2)
    assert [each.data["grant"] for each in events("action.allowed")] == [listed["id"]] * 2
    assert examine().faults == []


@pytest.mark.parametrize("scope", ["same", "rule"])
def test_a_grant_beats_no_denial_and_no_other_rule(ask, grant, scope):
    ok(grant(scope=scope))

    assert ask(1)["status"] == "allowed"
    assert ask(2)["status"] == ("allowed" if scope == "rule" else "pending")
    assert [ask(n)["status"] for n in (7, 8, "1")] == ["pending", "denied", "pending"]
    assert ask(0, action="fetch")["allowed"]
    assert ask(1)["status"] == "pending"


@pytest.mark.parametrize("scope", ["same", "rule"])
def test_a_grants_uses_draw_on_another_rules_budget(ask, grant, follow, scope):
    capped = {"then": "allow", "budget": {"sum": "details.n", "limit": 10, "seconds": 3600}}
    follow(text_with(capped, {"when": "details.n > 3", "then": "ask", "grantable": True}))
    ok(grant(4, scope=scope))

    assert [ask(n)["status"] for n in (4, 4, 4, 2, 1)] == [
        "allowed", "allowed", "pending", "allowed", "pending",
    ]  # fmt: skip
    assert examine().faults == []


def test_a_refused_grant_approves_nothing(grant, events):
    for terms in ({"n": 9}, {"n": "1"}, {"n": 7, "scope": "rule"}):
        assert refusal(grant(**terms)) == (409, "not_grantable")
    for terms in ({"seconds": 86401}, {"uses": 0}, {"scope": "all"}):
        assert grant(**terms).status_code == 400
    assert not events("approval.approved") + events("approval.endorsed")


def test_what_ends_a_grant_ends_it_for_good(
    ask, grant, api, agent, admin, supervisor, follow, later, set_level
):
    def halted():
        halting.halt(reason="A drill", actor=SHELL)
        for person in (admin, supervisor):
            halting.vote_to_resume(reason="Over", actor=person)

    def demoted():
        for role in ("viewer", "supervisor"):
            people.change_role(person=supervisor, role=role, actor=admin)

    def tightened():
        for n in (2, 1):
            machines.change_agent_policy(agent=agent, policy={"required_approvals": n}, actor=admin)

    def revoked():
        ok(api(admin).post(f"grants/{ok(api(admin).get('grants'))['results'][0]['id']}/revoke"))

    covered = ask(100)["approval"]
    endings = {
        "rejected": lambda: ok(api(admin).post(f"approvals/{covered}/reject", reason="No")),
        "halted": halted,
        "lowered": lambda: [set_level(level) for level in ("LOCKDOWN", "SUPERVISED")],
        "rulebook changed": lambda: follow(RULES + "# again"),
        "no longer approve": demoted,
        "approve this alone": tightened,
        "time ran out": lambda: later(minutes=11),
        "admin revoked": revoked,
        "supervisor could no": lambda: people.remove_person(person=supervisor, actor=admin),
    }
    for n, (words, end) in enumerate(endings.items(), start=10):
        ok(grant(n, scope="rule"))
        assert ask(n)["status"] == "allowed"
        end()
        assert words in ok(api(admin).get("grants"))["results"][0]["reason"]
        if n % 2:
            grants.end_lapsed_grants()
        assert ask(n)["status"] == "pending", words
    assert examine().faults == []
