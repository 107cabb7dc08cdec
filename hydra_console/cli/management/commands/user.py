import json
from typing import Any

from django.core.management.base import CommandParser

from guardrails.accounts import people
from guardrails.accounts.models import Person
from guardrails.accounts.roles import PEOPLE
from guardrails.ledger.labels import SHELL
from guardrails.refusals import InvalidError
from hydra_console.cli import store
from hydra_console.cli.base import ConsoleCommand
from hydra_console.output import links


class Command(ConsoleCommand):
    help = "Add a person, or reset a password. Both work under a halt."

    def add_arguments(self, parser: CommandParser) -> None:
        verbs = parser.add_subparsers(dest="verb", required=True)
        add = verbs.add_parser("add", help="add a person, with a token and an invitation link")
        add.add_argument("--role", choices=sorted(map(str, PEOPLE.roles)), required=True)
        reset = verbs.add_parser("reset", help="end a password, and print a link to set another")
        for verb in (add, reset):
            verb.add_argument("name")
            verb.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *, verb: str, name: str, **options: Any) -> None:
        invited = self._add(name, options["role"]) if verb == "add" else self._reset(name)
        person, url = invited.person, links.invitation_url(invited.invitation)
        if options["json"]:
            facts = {"name": person.name, "role": person.role, "token": invited.token}
            self.stdout.write(json.dumps(facts | {"invite_url": url}))
            return
        self.stdout.write(f"{person.name} ({person.role}) sets a password at this one-time link:")
        self.stdout.write(f"  {url}")
        if invited.token:
            self.stdout.write(f"Their API token, shown only now:\n  {invited.token}")

    def _add(self, name: str, role: str) -> people.Invited:
        if not store.exists():
            store.prepare()
        return people.add_person(name=name, role=role, actor=SHELL)

    def _reset(self, name: str) -> people.Invited:
        store.require_console()
        person = Person.objects.filter(name=name).first()
        if person is None:
            raise InvalidError(f"There is no person '{name}'.")
        return people.reset_password(person=person, actor=SHELL)
