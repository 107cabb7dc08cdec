import json
import sys
from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser

from hydra_console.cli import diagnosis
from hydra_console.cli.base import ConsoleCommand


class Command(ConsoleCommand):
    help = "Check the database, broker, workers, keys and sandbox, and say how to mend each."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, **options: Any) -> None:
        findings = list(diagnosis.examine())
        if options["json"]:
            self.stdout.write(json.dumps([asdict(finding) for finding in findings]))
        else:
            for finding in findings:
                self.stdout.write(f"{finding.verdict:<9}{finding.part:<16}{finding.detail}")
                if finding.remedy:
                    self.stdout.write(f"{'':<25}{finding.remedy}")
        if any(finding.verdict not in ("ok", "warning") for finding in findings):
            sys.exit(1)
