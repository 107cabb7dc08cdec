from typing import Any

from django.core.management.base import CommandParser
from django.template.defaultfilters import pluralize

from hydra_console.cli import documents
from hydra_console.cli.base import ConsoleCommand


class Command(ConsoleCommand):
    help = "Compile a rulebook and run its tests, with no server or database."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("verb", choices=["check"])
        parser.add_argument("file")

    def handle(self, *, file: str, **options: Any) -> None:
        from guardrails.rules.rulebooks.reading import read_rulebook

        rulebook = read_rulebook(documents.read_text(file))
        rules, tests = len(rulebook.rules), rulebook.tests
        self.stdout.write(
            f"{file}: {rules} rule{pluralize(rules)}, {tests} test{pluralize(tests)} passed."
        )
        if teams := sorted({rule.team for rule in rulebook.rules if rule.team}):
            self.stdout.write(
                f"Only a console can check that these teams exist: {', '.join(teams)}."
            )
