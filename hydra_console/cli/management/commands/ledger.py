import json
import os
import sys
from typing import Any

from django.core.management.base import CommandParser
from django.template.defaultfilters import pluralize
from tqdm import tqdm

from guardrails.ledger import keys, signing
from guardrails.ledger.labels import SHELL
from guardrails.refusals import InvalidError, SetupError
from guardrails.rules import verifying
from guardrails.rules.checkpoints import Checkpoint
from guardrails.verification import reading, services
from guardrails.verification.examination import examine
from hydra_console.cli import documents, store
from hydra_console.cli.base import BAR, ConsoleCommand
from hydra_console.cli.exports import verify_export

MOST_SHOWN = 10


class Command(ConsoleCommand):
    help = "Export or verify the ledger, sign a checkpoint, or change its key."

    def add_arguments(self, parser: CommandParser) -> None:
        verbs = parser.add_subparsers(dest="verb", required=True)
        verbs.add_parser("export", help="print every event, as JSON Lines")
        verbs.add_parser("checkpoint", help="print a signed statement of the present head")
        verbs.add_parser("public-key", help="print the key that began the ledger, in PEM")
        verbs.add_parser("rotate-key", help="sign with a new key from now on")
        verify = verbs.add_parser("verify", help="exit 0 if the ledger is whole, and 1 if not")
        verify.add_argument("file", nargs="?", help="an export; by default the live ledger")
        verify.add_argument("--key", metavar="PEM", help="what `ledger public-key` printed")
        verify.add_argument("--checkpoint", metavar="FILE", help="what `ledger checkpoint` printed")

    def handle(self, *, verb: str, **options: Any) -> None:
        if not options.get("file"):
            store.require_console()
        match verb:
            case "export":
                self._export()
            case "checkpoint":
                self.stdout.write(json.dumps(vars(signing.checkpoint())))
            case "public-key":
                self.stdout.write(keys.public_pem(signing.first_key()))
            case "rotate-key":
                change = services.rotate_ledger_key(actor=SHELL).data
                self.stdout.write(f"The ledger now signs with {keys.key_path(change['new'])}.")
                self.stdout.write(f"Back it up. The key {change['old']} is retired.")
            case _:
                self._verify(options["file"], options["key"], options["checkpoint"])

    def _export(self) -> None:
        try:
            for line in verifying.export(reading.lines()):
                self.stdout.write(line)
            self.stdout.flush()
        except OSError as error:
            # Or Python would try the same write again as it ends, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if not isinstance(error, BrokenPipeError):  # `| head` is no error
                raise SetupError(f"The export is incomplete: {error.strerror}.") from None

    def _verify(self, path: str | None, key_path: str | None, checkpoint_path: str | None) -> None:
        key = documents.read_key(key_path) if key_path else None
        checkpoint = None
        if checkpoint_path:
            with documents.opened(checkpoint_path) as file:
                checkpoint = Checkpoint.read(documents.read_json(file))
        if not path:
            with tqdm(total=reading.last_seq(), unit=" events", **BAR) as bar:
                verifier = examine(key=key, checkpoint=checkpoint, progress=bar.update).verifier
        elif not key:
            raise InvalidError(
                "An export cannot vouch for itself: add --key, with the file that "
                "`hydra-console ledger public-key` printed."
            )
        else:
            with documents.opened(path) as file:
                size = os.fstat(file.fileno()).st_size
                with tqdm(total=size or None, unit="B", **BAR) as bar:
                    verifier = verify_export(file, key, checkpoint, bar.update)
        self._report(verifier, checkpoint, live=not path)

    def _report(
        self, verifier: verifying.Verifier, checkpoint: Checkpoint | None, *, live: bool
    ) -> None:
        say, count = self.stdout.write, verifier.faults.count
        if count:
            for fault in verifier.faults.listed()[:MOST_SHOWN]:
                say(documents.one_line(fault.message))
            shown = f", of which these are the first {MOST_SHOWN}" if count > MOST_SHOWN else ""
            say(f"The ledger FAILS verification: {count:,} fault{pluralize(count)}{shown}.")
            sys.exit(1)
        events = f"{verifier.seq} event{pluralize(verifier.seq)}"
        say(f"The ledger is whole: {events}, ending in {verifier.hash}.")
        if live:
            say("The stored state agrees with it.")
        if checkpoint:
            say(f"It holds the checkpoint of event {checkpoint.seq}.")
        else:
            say("Only a checkpoint (--checkpoint) can show that no events were cut from its end.")
