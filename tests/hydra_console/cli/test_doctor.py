import io
import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db.migrations.recorder import MigrationRecorder

from guardrails.accounts.models import Person
from guardrails.playbooks.signing import keys_to_trust
from guardrails.verification.services import verify
from guardrails.workshop.sandbox import choice
from guardrails.workshop.sandbox.landlock import Unconfined
from hydra_console.cli import diagnosis
from hydra_console.health import heartbeats
from hydra_console.runtime import home
from tests.support.servers import Redis, free_port

PARTS = ["scheduler", "default worker", "audits worker", "checks"]


@pytest.fixture
def well(db, settings, tmp_path, person):
    settings.HYDRA_KEYS = tmp_path / "keys"
    home.create(settings.HYDRA_HOME)
    person("viewer", "viewer")
    keys_to_trust()
    verify()
    for part in PARTS:
        heartbeats.beat(part)


def ailments():
    """What the doctor says of each part that is not well."""
    out = io.StringIO()
    with suppress(SystemExit):
        call_command("doctor", "--json", stdout=out)
    unwell = [each for each in json.loads(out.getvalue()) if each["verdict"] != "ok"]
    return {each["part"]: f"{each['detail']} {each['remedy']}" for each in unwell}


def the_ailment(part):
    found = ailments()
    assert list(found) == [part]
    return found[part]


def test_a_well_console_passes(well, capsys):
    call_command("doctor")

    assert [line[:3] for line in capsys.readouterr().out.splitlines()] == ["ok "] * 12


def test_a_silent_worker_blames_nobody_else(well, later):
    later(minutes=2)
    for part in set(PARTS) - {"audits worker"}:
        heartbeats.beat(part)

    said = the_ailment("audits worker")

    assert "2 minutes ago" in said
    assert "`hydra-console worker --queue audits`" in said


@pytest.mark.parametrize("key", ["ledger-*", "commits-*"])
def test_a_lost_key_is_named(well, settings, key):
    [path] = settings.HYDRA_KEYS.glob(key)
    path.unlink()

    assert path.name in the_ailment("keys")


def test_credentials_that_can_no_longer_be_read_are_named(well, settings, channel):
    assert ailments() == {}

    (settings.HYDRA_KEYS / "credentials.key").unlink()

    assert "channel:ops: The credentials cannot be decrypted" in the_ailment("keys")


def test_a_key_that_others_can_read_is_named(well, settings):
    (settings.HYDRA_KEYS / "commits-1.key").chmod(0o640)

    assert "commits-1.key. Run `chmod -R go-rwx" in the_ailment("keys")


def test_a_ledger_fault_is_quoted(well):
    Person.objects.update(role="admin")
    verify()

    assert "viewer" in the_ailment("ledger")


def test_an_old_database_needs_migrating(well):
    MigrationRecorder.Migration.objects.filter(app="health").delete()

    assert "`hydra-console migrate`" in ailments()["database"]


def test_a_missing_broker_folder_is_named(well, settings):
    shutil.rmtree(settings.HYDRA_HOME / "broker")

    assert "missing or cannot be written" in the_ailment("broker")


def test_a_nearly_full_disk_is_named(well, monkeypatch):
    monkeypatch.setattr(diagnosis, "LEAST_FREE_BYTES", 2**60)

    assert "Make room" in the_ailment("disk")


def test_a_sandbox_that_confines_nothing_fails(well, monkeypatch):
    monkeypatch.setattr(choice, "KINDS", (Unconfined,))

    assert "Install bubblewrap" in the_ailment("sandbox")


def test_where_there_is_no_console_none_is_made(bare_console):
    done = bare_console.run("doctor")

    assert done.returncode == 1
    assert "failed   database        There is no console in" in done.stdout
    assert not bare_console.home.exists()


def test_stores_that_do_not_answer_are_named_without_their_passwords(bare_console):
    bare_console.env["DATABASE_URL"] = f"postgresql://hydra:made-up@127.0.0.1:{free_port()}/hydra"
    bare_console.env["REDIS_URL"] = f"redis://:made-up@127.0.0.1:{free_port()}/0"

    done = bare_console.run("doctor")

    assert (done.returncode, done.stderr) == (1, "")
    assert "correct DATABASE_URL" in done.stdout
    assert "correct REDIS_URL" in done.stdout
    assert "unknown  scheduler" in done.stdout
    assert "made-up" not in done.stdout


@pytest.mark.needs("redis-server")
def test_a_redis_behind_tls_must_have_a_trusted_certificate(bare_console, certificate, request):
    file = Path(certificate[0])

    class Encrypted(Redis):
        def command(self):
            tls = f"--port 0 --tls-port {self.port} --tls-auth-clients no".split()
            keys = ["--tls-cert-file", file, "--tls-key-file", file.with_name("key.pem")]
            return [*super().command(), *tls, *keys]

    redis = Encrypted().start()
    request.addfinalizer(redis.stop)
    bare_console.env["REDIS_URL"] = f"rediss://127.0.0.1:{redis.port}/0"
    assert "certificate verify failed" in bare_console.run("doctor").stdout

    bare_console.env["SSL_CERT_FILE"] = str(file)
    assert "ok       broker" in bare_console.run("doctor").stdout


def test_a_broker_that_is_no_redis_is_refused_without_its_password(bare_console):
    bare_console.env["REDIS_URL"] = f":made-up@127.0.0.1:{bare_console.port}"

    done = bare_console.run("doctor")

    assert (done.returncode, "such as redis://" in done.stderr) == (1, True)
    assert "made-up" not in done.stderr
