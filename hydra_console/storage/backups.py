"""A backup is one .tar.gz of the database and the keys. All else in the data folder is a cache."""

import gzip
import os
import re
import shutil
import sqlite3
import tarfile
import tempfile
import zlib
from contextlib import closing, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from guardrails.refusals import ConflictError, InvalidError, SetupError
from hydra_console.runtime import home
from hydra_console.storage.embedded import alone_with

DATABASE = "console.sqlite3"
MEMBER = re.compile(rf"{re.escape(DATABASE)}|keys/\w[\w.-]*")


@dataclass(frozen=True)
class Restored:
    seq: int
    set_aside: Path | None  # the folder that now holds what was replaced


def back_up(target: Path, *, database: Path, keys: Path) -> int:
    """Write `target` whole or not at all, and return the number of its last event."""
    if target.exists():
        raise ConflictError(f"{target} exists already. A backup never replaces a file.")
    with tempfile.TemporaryDirectory(prefix=".hydra-backup-", dir=target.parent) as scratch:
        snapshot, draft = Path(scratch, DATABASE), Path(scratch, "draft")
        snapshot.touch(mode=0o600)
        with closing(sqlite3.connect(database, timeout=30)) as source:
            source.execute("VACUUM INTO ?", [str(snapshot)])  # one read, which stops no writer
        # Keys come second: each is on disk before the event that names it, and none is removed.
        seq = _last_event(snapshot, keys)
        draft.touch(mode=0o600)
        with tarfile.open(draft, "w:gz", compresslevel=3, dereference=True) as archive:
            archive.add(snapshot, DATABASE)
            for key in sorted(keys.glob("*")):
                if key.is_file() and MEMBER.fullmatch(f"keys/{key.name}"):
                    archive.add(key, f"keys/{key.name}")
        _sync(draft)
        draft.rename(target)
    _sync(target.parent)
    return seq


def restore(source: Path, *, database: Path, keys: Path, replace: bool) -> Restored:
    """Check the backup, and only then put it in place. Nothing is deleted."""
    # Keys with no database beside them may be those of a console that runs on PostgreSQL.
    if not replace and (database.exists() or any(keys.glob("ledger-*.pem"))):
        place = database.parent if database.exists() else keys
        raise ConflictError(
            f"{place} belongs to a console already. Add --replace to set it aside, or restore "
            "into a new HYDRA_HOME and HYDRA_KEYS."
        )
    with tempfile.TemporaryDirectory(prefix=".hydra-restore-", dir=database.parent) as name:
        scratch = Path(name)
        _unpack(source, scratch)
        seq = _last_event(scratch / DATABASE, scratch / "keys")
        home.create_keys_folder(keys)
        with alone_with(database) if database.exists() else nullcontext():
            aside = _set_aside(database, keys)
            # The database comes last, so that a restore cut short leaves no console without keys.
            for key in (scratch / "keys").iterdir():
                _sync(Path(shutil.move(key, keys / key.name)))
            _sync(keys)
            (scratch / DATABASE).rename(database)
            _sync(database.parent)
    return Restored(seq, aside)


def _unpack(source: Path, folder: Path) -> None:
    (folder / "keys").mkdir()
    with source.open("rb") as file:
        try:
            with gzip.open(file) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
                for member in archive:
                    content = archive.extractfile(member) if member.isfile() else None
                    if content is None or not MEMBER.fullmatch(member.name):
                        raise tarfile.ReadError(f"it holds {member.name!r:.80}")
                    (folder / member.name).touch(mode=0o600)
                    with (folder / member.name).open("wb") as copy:
                        shutil.copyfileobj(content, copy)
                    _sync(folder / member.name)
                while stream.read(2**20):
                    pass  # gzip checks its sum only at the very end
        except (tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InvalidError(
                f"{source} is damaged, or is not a file that `hydra-console backup` wrote: {error}."
            ) from None


def _last_event(database: Path, keys: Path) -> int:
    """Refuses a copy that could not be used."""
    try:
        with closing(sqlite3.connect(database)) as connection:
            (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
            head = connection.execute("SELECT seq, key_id FROM ledger_head").fetchone()
        verdict = verdict if head else "the ledger has no head row"
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    if verdict != "ok":
        raise InvalidError(f"The backup's database is not a sound console's: {verdict}.")
    seq, key_id = head
    if seq and not (keys / f"ledger-{key_id}.pem").is_file():
        raise SetupError(
            f"The ledger's signing key ledger-{key_id}.pem is missing, and a backup is of no use "
            "without it.",
            code="key_missing",
        )
    return int(seq)


def _set_aside(database: Path, keys: Path) -> Path | None:
    parts = (Path(f"{database}{suffix}") for suffix in ("", "-wal", "-shm", "-journal"))
    files = [path for path in parts if path.exists()]
    if not files and not any(keys.glob("*")):
        return None
    aside = database.parent / f"replaced-{datetime.now(UTC):%Y%m%dT%H%M%S.%f}"
    (aside / "keys").mkdir(mode=0o700, parents=True)
    for path in files:
        path.rename(aside / path.name)
    for key in list(keys.glob("*")):
        shutil.move(key, aside / "keys")
    return aside


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
