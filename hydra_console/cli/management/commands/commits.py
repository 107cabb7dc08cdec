import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from guardrails.ledger.labels import SHELL
from guardrails.playbooks import signing
from hydra_console.cli import store
from hydra_console.cli.base import ConsoleCommand


class Command(ConsoleCommand):
    help = "Check a range of commits against the ledger, or replace the key that signs them."
    refusal_exit_code = 2

    def add_arguments(self, parser: CommandParser) -> None:
        verbs = parser.add_subparsers(dest="verb", required=True)
        verify = verbs.add_parser(
            "verify", help="exit 1, naming each commit without a valid signature and a passed audit"
        )
        verify.add_argument("repository", type=Path)
        verify.add_argument("range", help="as for git log, such as v1.0..main")
        verbs.add_parser("new-key", help="sign with a new key; earlier commits still verify")

    def handle(self, *, verb: str, **options: Any) -> None:
        store.require_console()
        if verb == "new-key":
            self.stdout.write(signing.new_commit_key(actor=SHELL))
            return
        commits = list(signing.check_commits(options["repository"], options["range"]))
        faulty = [each for each in commits if each.fault]
        for each in commits:
            if each.fault or each.same_as:
                said = each.fault or f"has the tree and base of the sealed {each.same_as[:10]}"
                self.stdout.write(f"{each.commit} {each.subject!r}: {said}")
        self.stdout.write(f"{len(commits) - len(faulty)} of {len(commits)} signed and audited.")
        if faulty:
            sys.exit(1)
