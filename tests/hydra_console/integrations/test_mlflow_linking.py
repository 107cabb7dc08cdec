import pytest

from guardrails.promotions.models import GovernedModel
from tests.support.calls import ok, refusal

ALIAS = {"registry": "main", "registered_model": "digits"}
IMPORT = {"registered_model": "digits", "agent": "trainer", "baseline": 0.8}


@pytest.fixture
def post(api, admin):
    return api(admin).post


@pytest.mark.parametrize(
    ("credentials", "header", "authentication"),
    [
        ({}, None, "none"),
        ({"token": " abc.def\n"}, "Bearer abc.def", "bearer"),
        ({"username": "hydra", "password": "pä ss "}, "Basic aHlkcmE6cMOkIHNzIA==", "basic"),
    ],
)
def test_a_registry_is_tried_with_its_credentials(
    post, mlflow, credentials, header, authentication
):
    mlflow.authorization = header

    added = ok(post("registries", name="main", url=f"{mlflow.url}/prefix/", **credentials))

    assert (added["url"], added["authentication"]) == (f"{mlflow.url}/prefix", authentication)
    assert mlflow.received[0].path.startswith("/prefix/api/2.0/mlflow/")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"token": "wrong"}, "401 Unauthorized (check the credentials"),
        ({"token": "Bearer abc"}, "Leave out the word 'Bearer'"),
        ({"token": "a\r\nX-Evil: 1"}, "must be one line"),
        ({"token": "a", "username": "b", "password": "c"}, "not both"),
        ({"username": "b"}, "needs a user name"),
        ({"username": "b:c", "password": "d"}, "no colon"),
    ],
)
def test_bad_credentials_are_refused_with_the_cause(post, mlflow, fields, cause):
    response = post("registries", name="main", url=mlflow.url, **fields)
    assert refusal(response)[0] == 400
    assert cause in response.json()["detail"]


def test_a_server_that_is_not_mlflow_is_refused(post, listener):
    assert "not as MLflow" in post("registries", name="a", url=listener.url).json()["detail"]
    assert "no query" in post("registries", name="a", url=f"{listener.url}?o=1").json()["detail"]


def test_one_server_is_added_once(post, registry, mlflow):
    assert refusal(post("registries", name="again", url=f"{mlflow.url}/")) == (409, "conflict")


def test_stored_credentials_never_go_to_a_new_address(post, mlflow, listen):
    mlflow.authorization = "Bearer abc"
    ok(post("registries", name="main", url=mlflow.url, token="abc"))
    other = listen(type(mlflow))

    assert ok(post("registries/main", url=other.url))["authentication"] == "none"
    assert "authorization" not in other.received[0].headers


def test_importing_takes_the_champion_from_the_alias(post, registry, mlflow, agent, api):
    mlflow.aliases["champion"] = "3"

    assert ok(post("registries/main/import", IMPORT))["status"] == "confirmed"

    model = ok(api(agent).get("models/digits"))
    assert (model["champion"], model["baseline"], model["mlflow"]["found"]) == ("3", 0.8, "3")


def test_a_name_in_mlflow_stays_text(post, registry, mlflow, agent):
    mlflow.name = "Größe & alias=x/#?"
    fields = IMPORT | {"registered_model": mlflow.name}

    assert refusal(post("registries/main/import", fields)) == (400, "invalid")
    assert ok(post("registries/main/import", fields | {"name": "size"}))["champion"] == "1"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"registered_model": "nothing"}, "no registered model 'nothing'"),
        ({"alias": "unset"}, "digits@unset is not set"),
        ({"alias": "Latest"}, "reserves"),
        ({"alias": "v3"}, "reserves"),
        ({"alias": "@champion"}, "no @"),
    ],
)
def test_an_import_that_cannot_work_is_refused(post, registry, agent, fields, cause):
    assert cause in post("registries/main/import", IMPORT | fields).json()["detail"]


def test_a_refused_import_leaves_no_model(post, link):
    response = post("registries/main/import", IMPORT | {"name": "twin"})

    assert "follows the model digits already" in response.json()["detail"]
    assert GovernedModel.objects.count() == 1


def test_linking_changes_what_is_served_only_if_asked_to(post, model, registry, mlflow, sweep):
    mlflow.aliases["champion"] = "3"

    assert refusal(post("models/digits/mlflow", ALIAS)) == (409, "alias_elsewhere")
    assert ok(post("models/digits/mlflow", **ALIAS, move_alias=True))["status"] == "applying"
    sweep()

    assert mlflow.aliases == {"champion": "1"}


def test_linking_sets_an_alias_that_is_not_set(post, model, registry, mlflow, sweep):
    ok(post("models/digits/mlflow", **ALIAS, alias="live"))
    sweep()
    assert mlflow.aliases["live"] == "1"


def test_a_model_has_one_link(post, link):
    assert "Unlink it first" in post("models/digits/mlflow", **ALIAS, alias="b").json()["detail"]


def test_a_url_that_leads_past_the_server_is_refused_with_a_hint(post, mlflow):
    mlflow.reply = (404, b"<html>Not Found</html>")

    answer = post("registries", name="main", url=f"{mlflow.url}/api/2.0/mlflow")

    assert "as in MLFLOW_TRACKING_URI" in answer.json()["detail"]


def test_unlinking_clears_the_alarms_and_frees_the_registry(post, link, mlflow, sweep, api, admin):
    mlflow.aliases["champion"] = "3"
    sweep()
    assert "digits" in post("registries/main/remove").json()["detail"]

    ok(post("models/digits/mlflow/remove"))

    model = ok(api(admin).get("models/digits"))
    assert (model["mlflow"], model["alarms"], mlflow.written) == (None, [], [])
    assert refusal(api(admin).get("models/digits/mlflow")) == (404, "not_found")
    ok(post("registries/main/remove"))


def test_each_workspace_is_a_registry_of_its_own(api, admin, mlflow, registry):
    def add(name, workspace):
        return api(admin).post("registries", name=name, url=mlflow.url, workspace=workspace)

    assert ok(add("vision", "vision"))["workspace"] == "vision"
    assert mlflow.received[-1].headers["x-mlflow-workspace"] == "vision"
    assert [add("again", each).status_code for each in ("vision", "default", "a\nb")] == [
        409,
        409,
        400,
    ]


def test_a_host_that_mlflow_does_not_allow_is_not_blamed_on_the_credentials(api, admin, mlflow):
    mlflow.reply = 403, b"Invalid Host header - possible DNS rebinding attack detected"

    refused = api(admin).post("registries", name="main", url=mlflow.url)

    assert "--allowed-hosts" in refused.json()["detail"]
