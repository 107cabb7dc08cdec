"""Time `hydra-console ledger verify`, live and offline, against the bare Ed25519 checks.

It builds a ledger of gate decisions in a temporary folder. The three run side by side, so that they
meet the same machine, and CPU time is compared. Each command's start-up counts against it.
"""

import argparse
import base64
import hashlib
import json
import os
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from temporary_store import temporary_store
from tqdm import tqdm

MOST_RATIO, MOST_MEGABYTES = 1.5, 200


def build(count: int) -> None:
    """Grow the ledger to `count` events, by repeating one real decision with fresh ids, in bulk."""
    from django.db import connection, transaction

    from guardrails.accounts.machines import register_agent
    from guardrails.autonomy.gate import ask
    from guardrails.ledger import keys
    from guardrails.ledger.labels import SHELL
    from guardrails.ledger.models import Event, Head

    action = ask(action="observe", actor=register_agent(name=f"trainer-{count}", actor=SHELL)[0])
    head, sample = Head.objects.get(), Event.objects.latest("seq")
    key, content = keys.signing_key(head.key_id), json.loads(sample.body)
    at = connection.ops.adapt_datetimefield_value(sample.at)
    ids = sorted(os.urandom(16).hex() for _ in range(count - sample.seq))  # sorted, to insert fast

    def rows() -> Iterator[tuple[object, ...]]:
        for head.seq, identity in enumerate(tqdm(ids, "Building", disable=None), sample.seq + 1):
            content.update(seq=head.seq, prev=head.hash, subject=f"action:{uuid.UUID(identity)}")
            body = json.dumps(content, separators=(",", ":"))  # its keys are in order already
            head.hash = hashlib.sha256(body.encode()).hexdigest()
            signature = base64.b64encode(key.sign(body.encode())).decode()
            copies = at, sample.kind, sample.actor, content["subject"], sample.agent
            yield head.seq, body, head.hash, signature, *copies

    others = ", ".join(f'"{f.column}"' for f in action._meta.fields if not f.primary_key)
    with transaction.atomic():
        connection.connection.executemany(
            "INSERT INTO ledger_event (seq, body, hash, signature, at, kind, actor, subject, agent)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            rows(),
        )
        connection.connection.executemany(
            f"INSERT INTO autonomy_action (id, {others})"
            f" SELECT ?, {others} FROM autonomy_action WHERE id = ?",
            ((identity, action.id.hex) for identity in ids),
        )
        head.save()


def bare_checks(export: Path, pem: Path) -> float:
    """CPU seconds spent in the signature checks alone: reading and decoding are left out."""
    from guardrails.rules.verifying import public_key

    verify, spent = public_key(pem.read_text()).verify, 0.0
    with export.open() as file:
        while batch := [json.loads(line) for line in file.readlines(2**20)]:
            pairs = [(base64.b64decode(each["signature"]), each["body"].encode()) for each in batch]
            began = time.process_time()
            for signature, body in pairs:
                verify(signature, body)
            spent += time.process_time() - began
    return spent


def measure(count: int, folder: Path) -> bool:
    from guardrails.ledger import keys, signing
    from guardrails.rules import verifying
    from guardrails.verification.reading import lines
    from hydra_console.cli import store

    export, pem = folder / "ledger.jsonl", folder / "key.pem"
    store.prepare()
    build(count)
    with export.open("w") as file:
        file.writelines(verifying.export(lines()))
    pem.write_text(keys.public_pem(signing.first_key()))
    command = [Path(sys.executable).with_name("hydra-console"), "ledger", "verify"]
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    running = {
        "live": subprocess.Popen(command, **quiet),
        "offline": subprocess.Popen([*command, export, "--key", pem], **quiet),
    }
    bare, met = bare_checks(export, pem), True
    print(f"{count:,} events, {export.stat().st_size / 1e6:,.0f} MB exported")
    print(f"bare checks  {bare:7.1f} s")
    for name, process in running.items():
        said = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status or f"whole: {count} events" not in said:
            sys.exit(f"The {name} verification failed: {said}")
        seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
        print(f"{name:<13}{seconds:7.1f} s  {seconds / bare:.2f} times  {megabytes:.0f} MB at most")
        met &= seconds / bare <= MOST_RATIO and megabytes < MOST_MEGABYTES
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    count = parser.parse_args().events
    with temporary_store() as folder:
        if not measure(count, folder):
            sys.exit(f"Missed: at most {MOST_RATIO} times, in under {MOST_MEGABYTES} MB.")


if __name__ == "__main__":
    main()
