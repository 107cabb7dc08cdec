import json
from unittest.mock import ANY

import pytest
from django.test import Client
from joserfc.jwk import RSAKey

from guardrails.accounts import identities, people, teams
from guardrails.accounts.models import Identity, Person
from guardrails.autonomy.halting import halt
from guardrails.ledger.labels import SHELL
from guardrails.ledger.models import Event
from guardrails.refusals import ConflictError
from guardrails.verification.examination import examine
from hydra_console.narration import sentence
from tests.support.calls import refusal
from tests.support.pages import text_of
from tests.support.servers import free_port

CONSOLE = "http://127.0.0.1:8000"
PASSWORD = "a long enough phrase"


@pytest.fixture(autouse=True)
def set_up(db, provider, settings):
    settings.HYDRA_BASE_URL, settings.HYDRA_OIDC_ISSUER = CONSOLE, provider.url
    settings.HYDRA_OIDC_CLIENT_ID, settings.HYDRA_OIDC_CLIENT_SECRET = (
        provider.client_id,
        provider.secret,
    )
    settings.HYDRA_OIDC_GROUPS = {
        "viewer": ["staff"],
        "supervisor": ["on-call"],
        "admin": ["leads"],
    }
    yield
    assert not examine().faults
    assert all(sentence(json.loads(event.body)) for event in Event.objects.all())


@pytest.fixture
def way_back(provider):
    """The address to which the provider sends a browser, once this subject has signed in."""

    def authorize(browser, *groups, subject="id-1", name="person-1", to="", **claims):
        provider.people[subject] = {"preferred_username": name, "groups": list(groups), **claims}
        there = browser.get("/sso/start", {"next": to}).url
        return provider.authorize(there, subject)

    return authorize


@pytest.fixture
def sign_in(way_back):
    def through_the_provider(*groups, **more):
        browser = Client()
        return browser.get(way_back(browser, *groups, **more), follow=True)

    return through_the_provider


@pytest.fixture
def local():
    invited = people.add_person(name="Person-1", role="admin", actor=SHELL)
    return people.accept_invitation(secret=invited.invitation, password=PASSWORD)


def who(response):
    """Whom this browser is now signed in as."""
    user = response.client.get("/settings/account").wsgi_request.user
    return (user.name, user.role) if user.is_authenticated else None


def test_a_newcomer_gets_the_highest_role_of_their_groups(sign_in, events, provider):
    assert who(sign_in("staff", "on-call", "other")) == ("person-1", "supervisor")

    [added], [linked] = events("person.added"), events("person.linked")
    assert (added.actor, added.data["role"]) == ("system:provider", "supervisor")
    assert linked.data == {"issuer": provider.url, "known_as": "id-1", "fingerprints": ANY}


def test_someone_is_known_by_their_subject_and_not_their_name(sign_in):
    sign_in("staff")
    recorded = Event.objects.count()

    assert who(sign_in("staff", name="renamed")) == ("person-1", "viewer")
    successor = sign_in("leads", subject="id-2")

    assert "The name 'person-1' belongs to another account" in text_of(successor, 409)
    assert (who(successor), Event.objects.count()) == (None, recorded)


def test_the_same_subject_at_another_provider_is_someone_else(sign_in, provider):
    sign_in("staff")
    Identity.objects.update(issuer="https://former.example.org")

    assert who(sign_in("staff")) is None
    Identity.objects.update(issuer=provider.url)  # or verification would report the edit


def test_a_role_follows_the_groups(sign_in, admin, events):
    roles = [who(sign_in(group))[1] for group in ("staff", "leads", "on-call")]

    assert roles == ["viewer", "admin", "supervisor"]
    assert [event.data["new"] for event in events("person.role_changed")] == roles[1:]


@pytest.mark.parametrize("groups", [[], ["Leads"], "leads-of-old", {"leads": 1}, [["leads"]], None])
def test_without_a_permitted_group_nobody_is_added(way_back, client, groups):
    response = client.get(way_back(client, groups=groups))

    assert "none of the groups" in text_of(response, 403)
    assert not Person.objects.exists()


def test_a_lone_group_need_not_be_in_a_list(sign_in):
    assert who(sign_in(groups="on-call"))[1] == "supervisor"


def test_leaving_every_group_ends_sessions_and_tokens_but_not_for_good(sign_in, api):
    earlier = sign_in("on-call")
    caller = api(Person.objects.get())

    refused = sign_in()

    assert (refused.status_code, who(refused), who(earlier)) == (403, None, None)
    assert refusal(caller.get("me"))[0] == 401
    assert Person.objects.get().role == "viewer"
    assert who(sign_in("on-call")) == ("person-1", "supervisor")


def test_the_last_admin_stays_one(sign_in, events):
    sign_in("leads")

    lowered = sign_in("staff")
    shut_out = sign_in()

    assert "you are the last admin" in text_of(lowered)
    assert (who(shut_out), Person.objects.get().role) == (None, "admin")
    assert len(events("person.role_kept")) == 2


def test_a_removed_person_does_not_come_back(sign_in):
    sign_in("on-call")
    people.remove_person(person=Person.objects.get(), actor=SHELL)

    assert "has been removed" in text_of(sign_in("on-call"), 403)


def test_under_a_halt_people_sign_in_and_gain_nothing(sign_in):
    sign_in("on-call")
    halt(reason="A drill", actor=SHELL)

    raised = sign_in("leads")

    assert "Sign in again after the halt" in text_of(raised)
    assert who(raised) == ("person-1", "supervisor")
    assert who(sign_in("staff")) == ("person-1", "viewer")
    assert "system is halted" in text_of(sign_in("leads", subject="id-2", name="person-2"), 503)


def test_a_matching_name_takes_no_account_over(sign_in, local):
    asked = sign_in("leads")
    assert "Is this account yours?" in text_of(asked)

    tries = [asked.client.post("/sso/link", {"password": "a guess"}) for _ in range(5)]
    late = asked.client.post("/sso/link", {"password": PASSWORD})

    assert [each.status_code for each in (*tries, late)] == [400] * 4 + [429] * 2
    assert (who(asked), Identity.objects.count()) == (None, 0)


def test_its_password_links_an_account_and_then_ends(sign_in, local, admin, events):
    linked = sign_in("on-call").client.post("/sso/link", {"password": PASSWORD})

    assert who(linked) == who(sign_in("on-call")) == ("Person-1", "supervisor")
    assert events("person.linked")[0].actor == "person:Person-1"
    assert who(Client().post("/sign-in", {"username": "Person-1", "password": PASSWORD})) is None


def test_an_offer_to_link_lapses(sign_in, local, later):
    browser = sign_in("leads").client
    later(minutes=11)

    assert "No account is waiting" in text_of(
        browser.post("/sso/link", {"password": PASSWORD}), 400
    )


def test_a_password_reset_since_it_was_checked_links_nothing(local, provider):
    people.reset_password(person=Person.objects.get(), actor=SHELL)

    with pytest.raises(ConflictError, match="changed meanwhile"):
        identities.link(person=local, vouched=identities.Vouched(provider.url, "1", "x", "admin"))


def test_only_the_shell_gives_such_a_person_a_password(sign_in, api, admin):
    signed_in = sign_in("staff")

    assert refusal(api(admin).post("people/person-1/reset")) == (409, "single_sign_on")
    assert "has no password to change" in text_of(signed_in.client.get("/settings/account"))
    assert people.reset_password(person=Person.objects.get(name="person-1"), actor=SHELL).invitation


def test_a_session_ends_after_twelve_hours(sign_in, later):
    signed_in = sign_in("staff")

    later(hours=11)
    assert who(signed_in)
    later(hours=2)
    assert not who(signed_in)


@pytest.mark.parametrize(
    ("wanted", "reached"), [("/halt", "/halt"), ("//example.org", "/"), ("halt", "/")]
)
def test_signing_in_leads_only_to_a_page_of_the_console(way_back, client, wanted, reached):
    assert client.get(way_back(client, "staff", to=wanted)).url == reached


def test_the_way_back_works_once_and_only_in_the_browser_that_set_out(way_back, client):
    address = way_back(client, "staff")

    elsewhere = Client().get(address)

    assert "begun in another browser" in text_of(elsewhere, 400)
    assert [client.get(address).status_code for _ in range(2)] == [302, 400]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"in_id_token": {"nonce": "another"}}, "nonce"),
        ({"in_id_token": {"aud": "another"}}, "aud"),
        ({"in_id_token": {"iss": "https://another.example.org"}}, "iss"),
        ({"in_id_token": {"exp": 1}}, "expired"),
        ({"key": RSAKey.generate_key(2048, {"kid": "key-1"})}, "bad_signature"),
        ({"withheld": ["id_token"]}, "no ID token"),
        ({"withheld": ["groups"], "in_userinfo": {"sub": "id-2"}}, "sub does not match"),
        ({"issuer": "another"}, "does not match"),
    ],
)
def test_an_answer_that_does_not_verify_is_not_trusted(
    way_back, client, provider, caplog, fault, cause
):
    address = way_back(client, "leads")
    vars(provider).update(fault)

    assert "could not be trusted" in text_of(client.get(address), 503)
    assert cause in caplog.text
    assert not Person.objects.exists()


def test_groups_that_the_token_lacks_are_asked_for(sign_in, provider):
    provider.withheld = ["groups"]

    assert who(sign_in("on-call")) == ("person-1", "supervisor")


def test_a_refusal_at_the_provider_signs_nobody_in(client, provider):
    address = provider.authorize(client.get("/sso/start").url, "stranger")

    assert "did not sign you in" in text_of(client.get(address), 403)


def test_a_wrong_client_secret_is_explained_in_the_log(sign_in, settings, caplog):
    settings.HYDRA_OIDC_CLIENT_SECRET = "made-up"

    assert sign_in("leads").status_code == 503
    assert "invalid_client" in caplog.text


def test_a_provider_that_is_away_leaves_passwords_working(client, settings, local):
    settings.HYDRA_OIDC_ISSUER = f"http://127.0.0.1:{free_port()}"

    assert "did not answer" in text_of(client.get("/sso/start"), 503)
    assert who(client.post("/sign-in", {"username": "Person-1", "password": PASSWORD}))


def test_a_name_that_is_missing_or_unfit_is_refused_with_the_cause(sign_in, settings):
    assert "no spaces" in text_of(sign_in("staff", name="<b>two words</b>"), 400)
    settings.HYDRA_OIDC_NAME_CLAIM = "login"
    assert "gave no 'login'" in text_of(sign_in("staff"), 503)


def test_without_a_provider_there_is_no_sign_of_one(client, settings):
    assert "single sign-on" in text_of(client.get("/sign-in"))
    settings.HYDRA_OIDC_ISSUER = ""

    assert "single sign-on" not in text_of(client.get("/sign-in"))
    assert {client.get(f"/sso/{step}").status_code for step in ("start", "callback", "link")} == {
        404
    }


def test_a_missing_groups_claim_refuses_the_sign_in_and_changes_nothing(
    sign_in, way_back, client, provider, admin, api, caplog
):
    earlier = sign_in("leads")
    caller = api(Person.objects.get(name="person-1"))
    address = way_back(client, _claim_names={"groups": "src1"})
    del provider.people["id-1"]["groups"]

    assert "sent no 'groups'" in text_of(client.get(address), 403)
    assert "Refused a sign-in by 'person-1'" in caplog.text
    assert (who(earlier), caller.get("me").status_code) == (("person-1", "admin"), 200)


@pytest.mark.parametrize("published", [{}, {"keys": []}])
def test_a_provider_without_a_signing_key_is_named(sign_in, provider, published):
    provider.published = published

    assert "HS256" in text_of(sign_in("leads"), 503)


def test_verified_addresses_and_a_domain_can_stand_for_groups(sign_in, settings):
    settings.HYDRA_OIDC_NAME_CLAIM, settings.HYDRA_OIDC_GROUPS_CLAIM = "email", "email,hd"
    settings.HYDRA_OIDC_GROUPS |= {"viewer": ["example.org"], "admin": ["lead@example.org"]}

    def role_of(email, verified=True):
        found = who(sign_in(subject=email, email=email, email_verified=verified, hd="example.org"))
        return found and found[1]

    assert role_of("lead@example.org", verified=False) is None
    assert [role_of("lead@example.org"), role_of("new@example.org")] == ["admin", "viewer"]


def test_teams_follow_groups_and_keep_whom_an_admin_added(sign_in):
    finance = teams.add_team(name="finance", groups=["money", "audit"], actor=SHELL)
    night = teams.add_team(name="night", groups=["owls"], actor=SHELL)

    def teams_after(*groups):
        sign_in(*groups)
        return sorted(Person.objects.get().memberships.values_list("team__name", flat=True))

    assert teams_after("on-call", "money") == ["finance"]
    teams.change_team(team=night, members=Person.objects.all(), actor=SHELL)
    assert teams_after("on-call") == ["night"]
    assert teams_after("on-call", "audit") == ["finance", "night"]
    teams.change_team(team=finance, groups=["money"], actor=SHELL)
    assert not finance.members
    assert teams_after("on-call", "money") == ["finance", "night"]
    assert teams_after("money") == ["night"]  # with no role, they are shut out
    halt(reason="A drill", actor=SHELL)
    assert teams_after("staff", "money") == ["night"]
