"""Each control does what its page says."""

from datetime import timedelta

import pytest
from django.utils import timezone

from guardrails.accounts import keys, people
from guardrails.autonomy.halting import halt
from guardrails.autonomy.levels import override_level
from guardrails.ledger.labels import SHELL
from guardrails.ledger.queries import current_halt
from guardrails.rules.autonomy import AutonomyLevel
from tests.support.calls import ok, refusal
from tests.support.pages import filled_in, text_of


@pytest.fixture
def vote(api):
    return lambda person: api(person).post("halt/resume", reason="It is safe.")


@pytest.fixture
def halted(admin, supervisor):
    return halt(reason="The first cause.", actor=supervisor)


def test_every_reason_is_shown_and_a_vote_must_answer_all(halted, browse, api, admin):
    client = browse(admin)
    typed = {**filled_in(client, "/halt/resume"), "reason": "Mended.", "confirm": "on"}
    halt(reason="The second cause.", actor=admin)

    refused = client.post("/halt/resume", typed)

    assert "The second cause." in text_of(refused, 409)
    assert not halted.votes.exists()
    assert "The second cause." in text_of(client.get("/halt"))
    assert [each["by"] for each in ok(api(admin).get("halt"))["reasons"]] == ["supervisor", "admin"]
    client.post(
        "/halt/resume", {**typed, "answering": refused.context["form"]["answering"].value()}
    )
    assert halted.votes.exists()


@pytest.mark.parametrize(("path", "body"), [("remove", {}), ("role", {"role": "viewer"})])
def test_taking_a_voter_away_under_a_halt_does_not_make_resuming_easier(
    halted, browse, admin, supervisor, vote, path, body
):
    ok(vote(supervisor))

    assert browse(admin).post(f"/settings/people/supervisor/{path}", body).status_code == 302

    assert ok(vote(admin))["resume_needs"] == "a second person's vote"
    ok(vote(people.add_person(name="third", role="supervisor", actor=SHELL).person))
    assert current_halt() is None


def test_nobody_is_promoted_under_a_halt(viewer, halted, browse, admin):
    promoted = browse(admin).post("/settings/people/viewer/role", {"role": "supervisor"})

    assert promoted.status_code == 503


def test_whom_an_admin_reset_cannot_vote_until_the_shell_has(halted, admin, supervisor, vote):
    ok(vote(admin))
    people.reset_password(person=supervisor, actor=admin)

    assert refusal(vote(supervisor)) == (403, "forbidden")

    people.reset_password(person=supervisor, actor=SHELL)
    assert not ok(vote(supervisor))["halted"]


def test_a_lone_admin_is_told_who_is_awaited_and_the_way_out(halted, browse, admin, vote):
    ok(vote(admin))

    text = text_of(browse(admin).get("/halt"))

    assert "Yet to vote: supervisor (who has not used their invitation link)." in text
    assert "hydra-console user add NAME" in text


@pytest.mark.parametrize("typed", [{}, {"revoke_tokens": "on"}])
def test_a_reset_says_that_tokens_live_and_offers_to_revoke_them(browse, admin, supervisor, typed):
    client, url = browse(admin), "/settings/people/supervisor/reset"
    keys.issue_key(owner=supervisor, actor=supervisor)

    assert "Also revoke their 2 API tokens" in text_of(client.get(url))
    client.post(url, typed)

    assert supervisor.keys.filter(revoked_at=None).count() == (0 if typed else 2)


@pytest.mark.parametrize("who", ["admin", "supervisor"])
def test_lowering_a_temporary_raise_by_a_step_keeps_its_end(request, browse, agent, who):
    end = timezone.now() + timedelta(hours=2)
    override_level(agent=agent, level=AutonomyLevel.AUTONOMOUS, reason="x", until=end, actor=SHELL)

    lower = {"level": "SEMI_AUTO", "reason": "Enough."}
    browse(request.getfixturevalue(who)).post("/agents/trainer/lower", lower)

    agent.refresh_from_db()
    assert (agent.level, agent.level_until) == (AutonomyLevel.SEMI_AUTO, end)


def test_the_present_level_is_not_offered_as_a_lower_one(browse, supervisor, agent):
    form = browse(supervisor).get("/agents/trainer/lower").context["form"]

    assert [value for value, _ in form.fields["level"].choices] == ["LOCKDOWN"]


def test_a_rule_of_two_approvals_says_when_nobody_is_asked(browse, api, admin, model, set_level):
    ok(api(admin).post("models/digits/policy", required_approvals=2))
    assert "nobody approves" not in text_of(browse(admin).get("/models/digits"))

    set_level("AUTONOMOUS")

    assert "nobody approves" in text_of(browse(admin).get("/models/digits"))
