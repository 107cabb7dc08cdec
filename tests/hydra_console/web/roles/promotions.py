from django.core.files.uploadedfile import SimpleUploadedFile

from guardrails.ledger.policies import settings_of
from guardrails.promotions.policy import ModelPolicy
from tests.hydra_console.web.roles import ADMIN, SUPERVISORS, Form, Page
from tests.support.calls import ok

ROLLBACK = {"champion": "v2", "reason": "A test"}


def model(world):
    return world.model


def promoted(world):
    world.promote()
    return world.model


def alarm(world):
    world.report(0.1, 0.1, 0.1)
    return world.model.alarms.get().id


def new_model(world):
    first = {"champion": "v1", "baseline": 0.9, "direction": "higher"}
    return {"name": "new", "agent": world.agent.name, **first}


def policy(world):
    settings = settings_of(world.model, ModelPolicy) | {"required_wins": 4}
    return {name: value for name, value in settings.items() if value is not None}


def scores(world):
    file = SimpleUploadedFile("scores.csv", b"candidate,champion\n" + b"0.9,0.8\n" * 5)
    return {"candidate": "v2", "champion": "v1", "file": file}


def results(world):
    rows = b"id,accuracy\na,1\nb,1\nc,0\nd,1\ne,1\n"
    files = {
        f"{side}_file": SimpleUploadedFile("a.csv", rows) for side in ("candidate", "champion")
    }
    return {"candidate": "v2", "champion": "v1", **files}


TABLE = [
    Page("models"),
    Form("models/-new", ADMIN, body=new_model),
    Page("models/<str:name>", promoted),
    Page("models/<str:name>/champions", promoted),
    Page("models/<str:name>/readings", model),
    Form("models/<str:name>/policy", ADMIN, model, policy),
    Form("models/<str:name>/report", SUPERVISORS, model, {"version": "v1", "value": 0.8}),
    Form("models/<str:name>/rollback", SUPERVISORS, promoted, ROLLBACK, under_halt=True),
    Form("models/<str:name>/upload", SUPERVISORS, model, scores),
    Form("models/<str:name>/compare", SUPERVISORS, model, results),
    Page("evaluations/<uuid:id>", lambda world: ok(world.propose())["id"]),
    Page("alarms/<uuid:id>", alarm),
    Form("alarms/<uuid:id>/acknowledge", SUPERVISORS, alarm),
]
