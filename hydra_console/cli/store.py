"""Making sure that there is a console to work on."""

import fcntl
import os
import signal
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from guardrails.ledger.models import Head
from guardrails.refusals import SetupError
from guardrails.secret_files import write_secret
from hydra_console.output import links
from hydra_console.runtime import home
from hydra_console.storage.backups import back_up
from hydra_console.storage.embedded import mark_as_served, refuse_if_moved

MIGRATION_LOCK = int.from_bytes(b"hydra")


def prepare() -> None:
    """Create the data folder and the database, or bring them up to date."""
    if connection.vendor == "sqlite":
        refuse_if_moved(embedded_database())
    else:
        require_utf8()
    home.create(settings.HYDRA_HOME)
    home.create_keys_folder(settings.HYDRA_KEYS)
    with _alone():
        back_up_if_outdated()
        with uninterrupted():
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def back_up_if_outdated() -> None:
    """An older release cannot open a migrated database, so keep the way back."""
    if connection.vendor != "sqlite" or not exists() or is_migrated():
        return
    if Head.objects.filter(seq__gt=0).exists():
        target = Path(settings.HYDRA_HOME, f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.tar.gz")
        try:
            back_up(target, database=embedded_database(), keys=Path(settings.HYDRA_KEYS))
        except (OSError, sqlite3.Error) as error:
            raise SetupError(f"Nothing is upgraded, since the backup failed: {error}.") from None
        print(f"Upgrading the database. It was backed up to {target}", file=sys.stderr)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C: Django may commit a migration before it records that it has."""
    received: list[int] = []

    def put_off(number: int, _: object) -> None:
        received.append(number)
        os.write(2, b"Stopping as soon as the database is up to date.\n")

    usual = {number: signal.signal(number, put_off) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
    if received:
        sys.exit(128 + received[0])


def claim_home() -> None:
    """Until this process and its children end. A second `serve` would point links at itself."""
    home.create(settings.HYDRA_HOME)
    try:
        fcntl.flock(_open_lock("serve.lock"), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise SetupError(
            f"The console in {settings.HYDRA_HOME} is running already, at {links.base_url()}. "
            "Stop it first, or give this one another HYDRA_HOME."
        ) from None


def require_utf8() -> None:
    """Any other PostgreSQL database works until the first name or reason that is not ASCII."""
    with connection.cursor() as cursor:
        cursor.execute("SHOW server_encoding")
        (encoding,) = cursor.fetchone()
    if encoding != "UTF8":
        raise SetupError(
            f"This PostgreSQL database stores text as {encoding}. Make one with "
            "`createdb --encoding UTF8 --locale C --template template0`."
        )


def begin_serving() -> None:
    """Keep `restore` and `move-to-postgres` off an embedded database."""
    if connection.vendor == "sqlite":
        mark_as_served(embedded_database())


def is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def exists() -> bool:
    # Connecting to SQLite would create the file.
    unopened = connection.vendor == "sqlite" and connection.connection is None
    absent = unopened and not Path(connection.settings_dict["NAME"]).exists()
    return not absent and Head._meta.db_table in connection.introspection.table_names()


def require_console() -> None:
    """Halting or reading a console that a typo has just created would help nobody."""
    if not exists():
        place = connection.settings_dict["NAME"]
        if connection.vendor == "sqlite":
            refuse_if_moved(Path(place))
        raise SetupError(
            f"There is no console in {place}. Set HYDRA_HOME or DATABASE_URL as the server has "
            "them, or start one with `hydra-console serve`."
        )


def embedded_database() -> Path:
    if connection.vendor != "sqlite":
        raise SetupError(
            "This command is for the embedded database. For PostgreSQL use pg_dump and "
            f"pg_restore, and keep a copy of {settings.HYDRA_KEYS}."
        )
    return Path(connection.settings_dict["NAME"])


@contextmanager
def _alone() -> Iterator[None]:
    """One process migrates at a time. Those that share a PostgreSQL may share no disk."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            yield
        finally:
            connection.close()  # which frees the lock
    else:
        with os.fdopen(_open_lock("migrate.lock")) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


def _open_lock(name: str) -> int:
    path = Path(settings.HYDRA_HOME, name)
    write_secret(path, b"")
    return os.open(path, os.O_RDONLY)
