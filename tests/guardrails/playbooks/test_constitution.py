import hashlib

from guardrails.playbooks import engine
from tests.support.calls import ok, refusal


def swear(api, actor, sha256=None):
    sha256 = sha256 or ok(api(actor).get("constitution"))["sha256"]
    return api(actor).post("agents/trainer/oath", sha256=sha256)


def amend(api, actor, text="Be careful."):
    return api(actor).post("constitution", text=text, reason="shorter")


def test_an_oath_to_the_texts_digest_is_one_ledger_event(api, agent, events):
    text = ok(api(agent).get("constitution"))["text"]

    oath = ok(swear(api, agent, hashlib.sha256(text.encode()).hexdigest()))

    assert ok(swear(api, agent)) == oath
    assert [event.seq for event in events("oath.sworn")] == [oath["event"]]
    assert refusal(swear(api, agent, "0" * 64)) == (409, "digest_mismatch")


def test_only_the_agent_or_an_admin_swears(api, agent, other_agent, supervisor, admin):
    answers = [swear(api, actor).status_code for actor in (other_agent, supervisor, admin)]

    assert answers == [403, 403, 201]


def test_only_an_admin_amends(api, agent, supervisor):
    assert [amend(api, actor).status_code for actor in (agent, supervisor)] == [403, 403]


def test_an_amendment_voids_every_oath_even_if_it_is_undone(loop, api, admin):
    loop.register()
    original = ok(api(admin).get("constitution"))

    ok(amend(api, admin))
    assert ok(amend(api, admin, original["text"])) == original

    assert refusal(loop.ask()) == (403, "no_oath")


def test_a_seal_waits_for_a_new_oath(loop, api, admin):
    run = loop.register("SEMI_AUTO").start(loop.careful)
    amended = ok(amend(api, admin))

    assert refusal(loop.decide(run, admin)) == (403, "no_oath")
    loop.swear()
    assert amended["sha256"] in loop.repository.git("show", loop.approve(run, admin)["commit"])


def test_a_run_that_an_amendment_overtakes_waits_for_the_oath(loop, api, admin, no_worker):
    run = loop.register().start(loop.careful)
    amended = ok(amend(api, admin))
    no_worker.undo()

    engine.advance(run["id"])
    assert (loop.read(run)["status"], loop.new_commits) == ("needs_oath", 0)

    ok(swear(api, admin))
    assert amended["sha256"] in loop.repository.git("show", loop.read(run)["commit"])
