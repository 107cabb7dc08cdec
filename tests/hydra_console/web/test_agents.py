from datetime import UTC, datetime

import pytest

from guardrails.accounts.machines import register_agent
from guardrails.autonomy.holds import place_hold
from guardrails.ledger.labels import SHELL
from guardrails.ledger.writing import writing
from guardrails.rules.autonomy import AutonomyLevel
from tests.support.pages import filled_in, text_of

RAISE = {"level": "AUTONOMOUS", "reason": "A trial", "confirm": "on"}


def test_raising_takes_a_confirmation(browse, admin, agent, events):
    response = browse(admin).post("/agents/trainer/raise", {**RAISE, "confirm": ""})

    assert "This field is required" in text_of(response, 400)
    assert not events("autonomy.overridden")


def test_the_form_for_lowering_never_raises(browse, admin, agent, set_level):
    set_level("LOCKDOWN")

    response = browse(admin).post(
        "/agents/trainer/lower", {"level": "SUPERVISED", "reason": "Late"}
    )

    assert "it is LOCKDOWN now" in text_of(response, 400)


def test_an_end_time_is_read_in_the_readers_zone(browse, admin, agent):
    client = browse(admin)
    client.cookies["hydra_zone"] = "Asia/Tokyo"

    response = client.post(
        "/agents/trainer/raise", {**RAISE, "until": "2100-01-01T09:00"}, follow=True
    )

    agent.refresh_from_db()
    assert agent.level_until == datetime(2100, 1, 1, tzinfo=UTC)
    assert "until 1 Jan 2100, 09:00:00 JST; then SUPERVISED returns" in text_of(response)


def test_a_hold_is_shown_and_outlasts_a_raise(browse, admin, agent):
    with writing(SHELL) as record:
        place_hold(agent, AutonomyLevel.SUPERVISED, record, reason="Overdue", source=SHELL)

    text = text_of(browse(admin).post("/agents/trainer/raise", RAISE, follow=True))

    assert "but a hold keeps it at SUPERVISED" in text
    assert "SUPERVISED Now" in text_of(browse(admin).get("/agents/trainer/permissions"))
    assert "SUPERVISED Held" in text_of(browse(admin).get("/agents"))


def test_an_agents_own_actions_stand_at_their_levels(browse, admin, agent):
    client = browse(admin)
    client.post("/agents/trainer/actions/set", {"action": "deploy", "minimum": "SEMI_AUTO"})
    client.post("/agents/trainer/actions/set", {"action": "refund", "minimum": "ALWAYS_ASK"})

    text = text_of(client.get("/agents/trainer/permissions"))

    assert "SEMI_AUTO experiment deploy" in text
    assert "Always asksrefund" in text.replace("asks ", "asks")


def test_a_policy_form_keeps_a_colleagues_change(browse, admin, agent, api):
    drawn = filled_in(browse(admin), "/agents/trainer/policy")
    api(admin).post("agents/trainer/policy", required_approvals=2)

    browse(admin).post("/agents/trainer/policy", {**drawn, "claim_window_seconds": 60})

    agent.refresh_from_db()
    assert (agent.required_approvals, agent.claim_window_seconds) == (2, 60)


def test_a_rotated_key_is_shown_once_and_works(browse, admin, agent, api):
    client = browse(admin)

    key = client.post(f"/keys/{agent.keys.get().id}/rotate").context["done"].secret

    assert api(key).get("me").json()["name"] == "trainer"
    assert key not in client.get("/agents/trainer/access").text


@pytest.mark.parametrize(
    ("address", "is_local"), [("http://127.0.0.1:8000", True), ("https://hydra.example.org", False)]
)
def test_an_invitation_says_if_no_other_machine_can_open_it(
    browse, admin, settings, address, is_local
):
    settings.HYDRA_BASE_URL = address

    page = text_of(browse(admin).post("/settings/people/-new", {"name": "new", "role": "viewer"}))

    assert f"{address}/join/" in page
    assert ("opens only on the console's own machine" in page) == is_local


def test_the_last_admin_is_told_why_they_stay(browse, admin):
    response = browse(admin).post("/settings/people/admin/role", {"role": "viewer"})

    assert "admin is the last admin" in text_of(response, 409)


def test_an_agents_requests_can_be_seen_alone(browse, api, admin, agent):
    other, _ = register_agent(name="other", actor=admin)
    api(agent).post("actions", action="experiment")
    api(other).post("actions", action="experiment")
    client = browse(admin)
    assert 'href="/approvals?status=pending&amp;agent=other"' in client.get("/agents").text

    page = client.get("/approvals?status=pending&agent=other")

    assert [each.agent for each in page.context["approvals"]] == [other]
    assert "?status=rejected&amp;agent=other" in page.text
