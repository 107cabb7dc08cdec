"""The workshop as one project sees it: its mirror, sandbox, interpreter and auditor."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from django.conf import settings

from guardrails.playbooks.models import Project
from guardrails.workshop.chronicle.mirror import Mirror, is_url
from guardrails.workshop.engineers import Engineer, engineer_from
from guardrails.workshop.interpreter import Interpreter
from guardrails.workshop.sandbox import Sandbox, choose_sandbox


class Premises:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.folder = Path(settings.HYDRA_HOME, "projects", project.folder_name.hex)
        self.mirror = Mirror(self.folder / "mirror.git", project.repository)

    @property
    def baselines(self) -> Path:
        """Where each base's results are kept. A new trial sets them aside, on every worker."""
        return self.folder / "baselines" / self.project.trial_id.hex

    @cached_property
    def sandbox(self) -> Sandbox:
        hidden = [Path(settings.HYDRA_HOME), Path(settings.HYDRA_KEYS)]
        database = settings.DATABASES["default"]
        if "sqlite" in str(database["ENGINE"]):
            hidden += [Path(f"{database['NAME']}{end}") for end in ("", "-wal", "-shm")]
        source = self.project.repository.removeprefix("file://")
        if not is_url(source):
            git_folder = Path(source, ".git")
            hidden.append(git_folder if git_folder.exists() else Path(source))
        return choose_sandbox(allow_unconfined=self.project.allow_unconfined, hidden=hidden)

    @cached_property
    def interpreter(self) -> Interpreter:
        return Interpreter.inspect(self.project.python)

    @property
    def engineer(self) -> Engineer:
        return engineer_from(self.project.engineer)

    @contextmanager
    def written_out(self, tree: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="hydra-tree-") as folder:
            self.mirror.write_out(tree, Path(folder))
            yield Path(folder)

    @property
    def checkout(self) -> Path | None:
        """The owner's working copy, if the repository is one. It has the files that git ignores."""
        source = self.mirror.local_source
        return source.resolve() if source and (source / ".git").exists() else None
