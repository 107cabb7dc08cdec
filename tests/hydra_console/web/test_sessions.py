import pytest

from guardrails.autonomy import gate
from guardrails.autonomy.models import Action
from guardrails.verification.examination import examine
from hydra_console.demo import coding
from tests.support.pages import text_of


@pytest.fixture
def push(admin):
    coding.play(admin)
    return Action.objects.first()


def test_a_session_is_found_read_searched_and_stopped(push, browse, supervisor):
    browser, address = browse(supervisor), f"/sessions/{push.id}"
    agent_page = browser.get("/agents/shop-coder")
    assert address in agent_page.text
    for words in ("Its hook was last heard from", "Waiting"):
        assert words in text_of(agent_page)
    assert "hydra-client hook install claude" in text_of(browser.get("/agents/shop-coder/access"))

    timeline = text_of(browser.get(address))
    for words in ("9 calls", "/srv/shop", "force-pushing", "You do not need the live keys"):
        assert words in timeline
    for searched in (address, "/agents/shop-coder/actions"):
        found = text_of(browser.get(searched, {"q": "PUSH --force"}))
        assert ("git push --force" in found, "git commit" in found) == (True, False)

    stopped = browser.post(f"{address}/stop", {"reason": "Not on <b>main</b>."}, follow=True)
    assert "Not on &lt;b&gt;main" in stopped.text
    assert Action.objects.get(id=push.id).status == "stale"
    assert "Stopped" in text_of(browser.get("/agents/shop-coder"))
    assert examine().faults == []


def test_an_agent_without_a_hook_is_not_said_to_have_one(agent, browse, viewer):
    alone = gate.ask(action="shell", actor=agent)
    assert "Sessions" not in text_of(browse(viewer).get(f"/agents/{agent.name}"))
    assert browse(viewer).get(f"/sessions/{alone.id}").status_code == 404

    gate.ask(action="observe", session="s", actor=agent)
    page = text_of(browse(viewer).get(f"/agents/{agent.name}"))
    assert ("Sessions" in page, "last heard" in page) == (True, False)


def test_the_editor_starts_from_the_preset(browse, admin):
    assert "force-pushing" in browse(admin).get("/rulebooks/-new?preset=coding-agent").text
