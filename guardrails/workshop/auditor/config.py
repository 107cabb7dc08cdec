"""Reads `.hydra.toml`, in which a repository says what the auditor cannot find out by itself.

An audit reads the base commit's file, so a change cannot choose how it is checked.
"""

import posixpath
import tomllib
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from guardrails.refusals import SetupError
from guardrails.rules.documents import LONGEST, Shape, first_problem
from guardrails.workshop.auditor.config_syntax import COVERAGE, FILE_NAME, JUNIT, matches


class ConfigError(SetupError):
    code = "bad_hydra_toml"


def _pattern(text: str) -> str:
    text = text.removeprefix(".") if text.startswith("./") else text
    try:
        matches([text], "")
    except ValueError:
        raise ValueError(f"{text!r} is not a pattern that .gitignore would accept.") from None
    return text


def _inner_path(text: str) -> str:
    path = posixpath.normpath(text)
    if path.startswith("/") or {"..", ".git"} & set(path.lower().split("/")) or "\0" in path:
        raise ValueError(f"{text!r} must be a relative path, with no '..' and no '.git' in it.")
    return path


Word = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Pattern = Annotated[str, Field(min_length=1), AfterValidator(_pattern)]
InnerPath = Annotated[str, Field(min_length=1), AfterValidator(_inner_path)]
VariableName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class Suite(Shape):
    """Tests that a command runs. Its `paths`, `tests` and `needs` start from its `root`."""

    name: Annotated[str, Field(min_length=1, max_length=60)]
    root: InnerPath = "."
    paths: list[Pattern] = []
    test: Annotated[list[Word], Field(min_length=1)]
    lint: list[Word] = []
    tests: Annotated[list[Pattern], Field(min_length=1)]
    needs: list[Word] = []
    env: dict[VariableName, Word] = {}

    @property
    def needed_paths(self) -> list[str]:
        """Give `needs` as paths from the repository's top."""
        return [_inner_path(posixpath.join(self.root, path)) for path in self.needs]

    @model_validator(mode="after")
    def _needs_no_secret(self) -> Self:
        for path in self.needed_paths:
            if matches([".env", ".env.*", ".envrc"], path):
                raise ValueError(f"{path} may hold secrets, so it is never lent. Use `env`.")
        return self

    @model_validator(mode="after")
    def _writes_both_reports(self) -> Self:
        for mark, report in ((JUNIT, "JUnit XML"), (COVERAGE, "its coverage")):
            if not any(mark in word for word in (*self.test, *self.env.values())):
                raise ValueError(
                    f"The test command of the suite {self.name!r} lacks {mark}, which stands for"
                    f" the file to which it must write {report}."
                )
        return self

    def owns(self, path: str) -> bool:
        """Tell whether a change to this path is the suite's to check."""
        inner = self._inner(path)
        if inner is None:
            return False
        if matches(self.tests, inner):
            return True
        if self.paths:
            return matches(self.paths, inner)
        # A Django project with a package.json at its top still has its Python checked by pytest.
        is_python_suite = any(pattern.endswith(".py") for pattern in self.tests)
        return self.root != "." or is_python_suite or not path.endswith(".py")

    def is_test(self, path: str) -> bool:
        inner = self._inner(path)
        return inner is not None and matches(self.tests, inner)

    def _inner(self, path: str) -> str | None:
        prefix = "" if self.root == "." else f"{self.root}/"
        return path.removeprefix(prefix) if path.startswith(prefix) else None


class Python(Shape):
    """How pytest is run. `paths` to import from, and `needs`, start from `root`."""

    root: InnerPath | None = None
    paths: list[InnerPath] = []
    args: list[Word] = []
    needs: list[InnerPath] = []
    env: dict[VariableName, Word] = {}


class Config(Shape):
    unchecked: list[Pattern] = []
    python: Python = Python()
    suites: list[Suite] = []

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [suite.name for suite in self.suites]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"Two suites are named {repeated[0]!r}.")
        return self

    def is_unchecked(self, path: str) -> bool:
        return path != FILE_NAME and matches(self.unchecked, path)

    def in_a_suite(self, path: str) -> bool:
        return any(suite.owns(path) for suite in self.suites)


def read_config(base: Path) -> Config:
    """Read the file in a base's folder. With no file, every key has its default."""
    file = base / FILE_NAME
    try:
        if file.is_symlink():
            raise ConfigError("It is a symlink, and must be an ordinary file.")
        return parse_config(file.read_bytes()) if file.is_file() else Config()
    except ConfigError as error:
        raise ConfigError(f"The base commit's {FILE_NAME} is refused. {error}") from None


def parse_config(content: bytes) -> Config:
    if len(content) > LONGEST:
        raise ConfigError(f"It may have {LONGEST:,} bytes at most, not {len(content):,}.")
    try:
        return Config.model_validate(tomllib.loads(content.decode("utf-8-sig")))
    except UnicodeError:
        raise ConfigError("It is not UTF-8, which TOML must be. Save it as that.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ConfigError(f"It is not TOML: {error}.") from None
    except ValidationError as error:
        raise ConfigError(first_problem(error)[1]) from None
