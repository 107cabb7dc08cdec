from typing import Any

from django.conf import settings

from guardrails.playbooks import signing
from guardrails.workshop.chronicle.sealing import allowed_signers
from hydra_console.cli import store
from hydra_console.cli.base import ConsoleCommand


class Command(ConsoleCommand):
    help = "Print the file that `git verify-commit` needs."

    def handle(self, **options: Any) -> None:
        store.require_console()
        signers = allowed_signers(signing.keys_to_trust(), settings.HYDRA_COMMITTER_EMAIL)
        self.stdout.write(signers, ending="")
