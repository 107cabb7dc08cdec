"""A real console against a real MLflow server, which asks for a password."""

import os
import signal
import subprocess
from contextlib import suppress

import httpx
import pytest

from tests.support.calls import ok
from tests.support.promotions import WINNING
from tests.support.servers import find_program, free_port, wait_for

pytestmark = pytest.mark.needs("mlflow")
PASSWORD = "a-password-for-this-test"


class Mlflow:
    def __init__(self, folder):
        port = free_port()
        self.url, self.log = f"http://127.0.0.1:{port}", folder / "mlflow.log"
        self.http = httpx.Client(
            base_url=self.url, auth=("admin", PASSWORD), timeout=60, trust_env=False
        )
        options = f"server --host 127.0.0.1 --port {port} --workers 1 --app-name basic-auth"
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "MLFLOW_AUTH_ADMIN_PASSWORD": PASSWORD,
            "MLFLOW_FLASK_SERVER_SECRET_KEY": "for-this-test",
            # Nothing may leave this machine, and no job workers are needed.
            "MLFLOW_DISABLE_TELEMETRY": "true",
            "MLFLOW_MODEL_CATALOG_URI": "",
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        }
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [find_program("mlflow"), *options.split(), "--backend-store-uri=sqlite:///runs.db"],
                cwd=folder,
                env=env,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def answers(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx.TransportError):
            return self.http.get("/health").is_success

    def call(self, route, method="POST", **fields):
        given = {"params": fields} if method == "GET" else {"json": fields}
        return ok(self.http.request(method, f"/api/2.0/mlflow/{route}", **given))

    def create(self, name, versions, champion):
        self.call("registered-models/create", name=name)
        for number in range(versions):
            self.call("model-versions/create", name=name, source=f"s3://models/{number}")
        self.call("registered-models/alias", name=name, alias="champion", version=champion)

    def champion(self, name):
        answer = self.call("registered-models/alias", "GET", name=name, alias="champion")
        return answer["model_version"]["version"]

    def stop(self):
        self.http.close()
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


@pytest.fixture
def real_mlflow(tmp_path):
    server = Mlflow(tmp_path)
    yield server
    server.stop()


def test_the_alias_follows_promotion_and_rollback_and_drift_is_noticed(real_mlflow, idle_console):
    mlflow, name = real_mlflow, "Größe & digits"
    idle_console.env["HYDRA_ALLOWED_NETWORKS"] = "127.0.0.1"
    admin = idle_console.start().admin
    agent = idle_console.api(ok(admin.post("agents", name="trainer", level="AUTONOMOUS"))["key"])
    wait_for(mlflow.answers, 600)
    mlflow.create(name, versions=3, champion="1")

    def model():
        return ok(admin.get("models/digits"))

    def settles_on(version):
        wait_for(lambda: model()["mlflow"]["status"] == "confirmed", 120)
        return (mlflow.champion(name), model()["champion"]) == (version, version)

    def alarm(kind):
        found = wait_for(lambda: [a for a in model()["alarms"] if a["kind"] == kind], 120)
        return found[0]["message"]

    access = {"name": "main", "url": mlflow.url, "username": "admin"}
    assert "401" in admin.post("registries", **access, password="wrong").json()["detail"]
    ok(admin.post("registries", **access, password=PASSWORD))
    wanted = {"registered_model": name, "name": "digits", "agent": "trainer", "baseline": 0.8}
    assert "not set" in admin.post("registries/main/import", **wanted, alias="a").json()["detail"]
    ok(admin.post("registries/main/import", **wanted))
    assert settles_on("1")

    ok(agent.post("models/digits/evaluations", candidate="2", champion="1", **WINNING))
    assert settles_on("2")

    mlflow.call("registered-models/alias", name=name, alias="champion", version="3")
    ok(admin.post("registries/main", url=mlflow.url, username="admin", password=PASSWORD))  # polls
    assert "on version 3" in alarm("alias_drift")
    ok(admin.post("models/digits/mlflow/apply"))
    assert settles_on("2")

    ok(agent.post("models/digits/evaluations", candidate="9", champion="2", **WINNING))
    assert "no version 9" in alarm("alias_not_applied")
    ok(admin.post("halt", reason="A drill"))
    ok(admin.post("models/digits/rollback", reason="No such version"))
    assert settles_on("2")
    assert model()["alarms"] == []

    mlflow.call("registered-models/delete", "DELETE", name=name)
    mlflow.create(name, versions=2, champion="2")
    ok(admin.post("models/digits/rollback", reason="Further back"))
    assert "made anew" in alarm("alias_not_applied")
    assert mlflow.champion(name) == "2"
    assert PASSWORD not in idle_console.output
    assert "Traceback" not in idle_console.output
