"""What `doctor` looks at. It changes nothing, and sees keys and sandbox as this machine does."""

import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Literal

from django.conf import settings
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.db import Error, connection
from django.utils import timezone
from kombu.exceptions import KombuError

from guardrails.ledger import lock
from guardrails.ledger.events import ClockJumped
from guardrails.ledger.keys import signing_key
from guardrails.ledger.models import Event, Head
from guardrails.playbooks import signing
from guardrails.refusals import SetupError
from guardrails.verification.queries import last_verification
from guardrails.workshop.sandbox import choose_sandbox
from hydra_console.celery import QUEUE_NAMES, app
from hydra_console.cli import store
from hydra_console.health import clock, heartbeats
from hydra_console.integrations.credentials import decrypt
from hydra_console.integrations.errors import ContactError
from hydra_console.integrations.models import Channel, Registry
from hydra_console.runtime.logs import redact

LEAST_FREE_BYTES = 256 * 1024 * 1024


@dataclass(frozen=True)
class Finding:
    part: str
    verdict: Literal["ok", "warning", "failed", "unknown"]
    detail: str
    remedy: str = ""


class AilmentError(Exception):
    def __init__(self, detail: str, remedy: str) -> None:
        super().__init__(" ".join(detail.split()))
        self.remedy = remedy


class CautionError(AilmentError):
    """Worth a look, though nothing has stopped working."""


def examine() -> Iterator[Finding]:
    yield (database := _finding("database", _database))
    yield _finding("disk", _disk)
    yield _finding("broker", _broker)
    for part, check in _kept_in_the_database().items():
        if database.verdict == "ok":
            yield _finding(part, check)
        else:
            yield Finding(part, "unknown", "This cannot be told without the database.")
    yield _finding("sandbox", _sandbox)


def _finding(part: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(part, "ok", redact(check()))
    except AilmentError as ailment:
        found = Finding(part, "failed", redact(str(ailment)), ailment.remedy)
        return replace(found, verdict="warning") if isinstance(ailment, CautionError) else found
    except SetupError as error:  # its message says how to mend it
        return Finding(part, "failed", str(error))


def _kept_in_the_database() -> dict[str, Callable[[], str]]:
    start = "Start `hydra-console serve`, or `hydra-console {}`. If one runs, read its log."
    remedies = {
        heartbeats.SCHEDULER: start.format("scheduler"),
        **{heartbeats.worker(each): start.format(f"worker --queue {each}") for each in QUEUE_NAMES},
        heartbeats.CHECKS: "Mend the broker, scheduler and default worker first. If those are "
        "well, give them all the same REDIS_URL, or add a worker.",
    }
    beats = {name: partial(_heartbeat, name, remedy) for name, remedy in remedies.items()}
    return {**beats, "keys": _keys, "lock": _lock, "ledger": _ledger, "clock": _clock}


def _database() -> str:
    try:
        store.require_console()
        is_migrated = store.is_migrated()
    except Error as error:
        raise AilmentError(
            f"It cannot be used: {error}",
            "Start the database, or correct DATABASE_URL. Restore a damaged one from a backup.",
        ) from None
    if not is_migrated:
        raise AilmentError("It is older than this version.", "Run `hydra-console migrate`.")
    return f"{connection.display_name}, {connection.settings_dict['NAME']}, is up to date."


def _disk() -> str:
    home = Path(settings.HYDRA_HOME)
    free = shutil.disk_usage(next(each for each in (home, *home.parents) if each.exists())).free
    detail = f"{free // 2**20:,} MiB are free for {home}."
    if free < LEAST_FREE_BYTES:
        raise AilmentError(f"Only {detail}", "Make room: a full disk refuses every write.")
    return detail


def _broker() -> str:
    if folder := settings.CELERY_BROKER_TRANSPORT_OPTIONS.get("data_folder_in"):
        if not os.access(str(folder), os.W_OK):
            raise AilmentError(
                f"The embedded broker's folder {folder} is missing or cannot be written.",
                "Run `hydra-console serve` as the user who owns the data folder.",
            )
        return f"The embedded broker can write to {folder}."
    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except (KombuError, OSError) as error:
        raise AilmentError(
            f"It does not answer: {error}", "Start Redis, or correct REDIS_URL."
        ) from None
    return f"{settings.CELERY_BROKER_URL} answers."


def _heartbeat(name: str, remedy: str) -> str:
    beat = heartbeats.latest().get(name)
    if beat is None:
        raise AilmentError("Never heard from.", remedy)
    detail = f"Last heartbeat: {_ago(beat.at)}."
    if not beat.is_fresh:
        raise AilmentError(detail, remedy)
    return detail


def _lock() -> str:
    if holder := lock.stuck_holder():
        raise AilmentError(
            f"The write lock has been held for {lock.SUSPECT_HOLD} seconds or more by "
            f"{holder.name}.",
            f"A part of the console is ended after {lock.LONGEST_HOLD} seconds. End anything else "
            "by hand.",
        )
    return "No writer is stuck."


def _keys() -> str:
    head, folder = Head.objects.get(), Path(settings.HYDRA_KEYS)
    if not head.seq:
        return f"None is needed yet. The first write makes them in {folder}."
    signing_key(head.key_id)
    if signing.public_keys():
        signing.commit_key()
    _require_readable_credentials()
    if open_to_others := [path for path in folder.iterdir() if _is_exposed(path)]:
        raise AilmentError(
            f"Other users can read or change {', '.join(sorted(map(str, open_to_others)))}.",
            f"Run `chmod -R go-rwx {folder}`. If they may have, `hydra-console ledger rotate-key`.",
        )
    return f"{folder} holds the signing keys that the ledger names, for their owner alone."


def _require_readable_credentials() -> None:
    stored = [
        *((each.label, each.encrypted_url) for each in Channel.objects.all()),
        *((each.label, each.encrypted_authorization) for each in Registry.objects.all()),
    ]
    for label, encrypted in stored:
        try:
            if encrypted:
                decrypt(encrypted)
        except ContactError as error:
            raise SetupError(f"{label}: {error}") from None


def _is_exposed(path: Path) -> bool:
    return path.is_file() and bool(path.stat().st_mode & 0o077)


def _ledger() -> str:
    last = last_verification()
    if last is None or last.finished_at is None:
        raise AilmentError("It has never been verified.", "A worker does so once the checks run.")
    if not last.is_whole:
        raise AilmentError(
            f"The last verification found a fault: {last.faults[0]['message']}",
            "Run `hydra-console ledger verify` for every fault, and see the ledger's page.",
        )
    return f"Whole through event {last.seq:,}, as verified {_ago(last.finished_at)}."


def _clock() -> str:
    newest = Event.objects.last()
    if jump := clock.recent_jump():
        said = f"{jump.read(ClockJumped).sentence('', '')}, {_ago(jump.at)}."
    elif newest and newest.at > timezone.now() + clock.SMALLEST_JUMP:
        said = f"The ledger's newest event is dated {_ago(newest.at)}."
    else:
        return "No jump has been seen in the last day."
    raise CautionError(said, "Check the time of every machine that runs a part of the console.")


def _sandbox() -> str:
    return f"{choose_sandbox().level} passed its self-test."


def _ago(moment: datetime) -> str:
    return naturaltime(moment).replace("\N{NO-BREAK SPACE}", " ")
