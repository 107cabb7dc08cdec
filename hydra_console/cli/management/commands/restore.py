from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from guardrails.refusals import SetupError
from hydra_console.cli import store
from hydra_console.cli.base import ConsoleCommand
from hydra_console.runtime import home
from hydra_console.storage.backups import restore


class Command(ConsoleCommand):
    help = "Put a backup into the data folder. It refuses while a server is using that."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="set the present console aside")

    def handle(self, *, file: Path, replace: bool, **options: Any) -> None:
        database = store.embedded_database()
        home.create(settings.HYDRA_HOME)
        try:
            done = restore(file, database=database, keys=Path(settings.HYDRA_KEYS), replace=replace)
        except OSError as error:
            raise SetupError(f"{file} was not restored: {error.strerror}.") from None
        store.prepare()
        say = self.stdout.write
        say(f"Restored through event {done.seq} into {settings.HYDRA_HOME}.")
        if done.set_aside:
            say(f"What was there before is now in {done.set_aside}.")
        say(
            "Whatever came after the backup is undone: keys revoked, levels lowered, approvals "
            "claimed and halts too. `hydra-console halt` keeps agents out while you look."
        )
