import sys
import traceback
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from platformdirs import user_cache_path

from guardrails.refusals import InvalidError, LimitError, RefusalError
from guardrails.rules.encodings import encoding_of
from guardrails.workshop.auditor import GAD_RULES, Auditor, AuditPolicy, AuditResult
from guardrails.workshop.auditor.patches import audit_branch, audit_patch, plain_root
from guardrails.workshop.chronicle.patches import MAX_PATCH_BYTES
from guardrails.workshop.interpreter import Interpreter, usual_python
from guardrails.workshop.sandbox import choose_sandbox
from hydra_console.cli.audit_formats import FORMATS
from hydra_console.cli.base import ConsoleCommand

FAILED, NOT_AUDITED, CONCERNS = 1, 2, 3


class Command(ConsoleCommand):
    help = "Audit a patch, or a branch's commits. This needs no server or database."
    refusal_exit_code = NOT_AUDITED

    def add_arguments(self, parser: CommandParser) -> None:
        parser.epilog = "Exits 0 passed, 1 failed, 2 could not audit, 3 passed with concerns."
        add = parser.add_argument
        add("repository", type=Path, metavar="REPO")
        either = parser.add_mutually_exclusive_group(required=True).add_argument
        either("--patch", metavar="FILE", help="a git diff against HEAD; - reads standard input")
        either("--base", metavar="REF", help="audit HEAD against its merge base with REF")
        add("--root", default="", metavar="DIR", help="the Python project's folder in REPO")
        add("--format", choices=FORMATS, default="text", help="how to print the findings")
        add("--python", metavar="EXE", help="has pytest and the dependencies (default: REPO/.venv)")
        add("--json", action="store_true", dest="as_json", help="the same as --format json")
        add("--acceptance-test", **_many("FILE"), help="a test that is no part of the patch")
        add("--coverage-floor", type=float, default=AuditPolicy.coverage_floor, metavar="PERCENT")
        add("--time-limit", type=float, default=AuditPolicy.time_limit, metavar="SECONDS")
        add("--gad-rule-off", **_many("RULE"), help=f"one of {', '.join(GAD_RULES)}")
        add("--protect", **_many("GLOB"), help="more paths that raise a concern if changed")
        add("--allow-unconfined", action="store_true", help="go on if no sandbox works here")

    def handle(self, *, as_json: bool, **options: Any) -> None:
        written = FORMATS["json" if as_json else options["format"]]
        try:
            result = _audit(**options)
        except RefusalError as refusal:
            if report := written(refusal):
                self.stdout.write(report)
            raise
        except Exception:
            # Python's own exit status for a crash would read as a failed audit.
            traceback.print_exc()
            sys.exit(NOT_AUDITED)
        self.stdout.write(written(result))
        if not result.passed or result.concerns:
            sys.exit(CONCERNS if result.passed else FAILED)


def _many(metavar: str) -> dict[str, Any]:
    return {"action": "append", "default": [], "metavar": metavar}


def _audit(
    *, repository: Path, patch: str | None, python: str | None, **options: Any
) -> AuditResult:
    policy = AuditPolicy(
        coverage_floor=options["coverage_floor"],
        time_limit=options["time_limit"],
        gad_rules_off=tuple(options["gad_rule_off"]),
        protected_paths=tuple(options["protect"]),
        toolchains=settings.HYDRA_TOOLCHAINS,
    )
    diff = None if patch is None else _read(patch)
    root = plain_root(options["root"])
    # Under tests/, they have the fixtures that the repository's own tests have.
    acceptance_tests = {f"tests/{Path(n).name}": _text_of(n) for n in options["acceptance_test"]}
    if len(acceptance_tests) < len(options["acceptance_test"]):
        raise InvalidError("Two acceptance tests have the same file name. Rename one.")
    cache = user_cache_path("hydra-console") / "audits"
    sandbox = choose_sandbox(
        allow_unconfined=options["allow_unconfined"],
        hidden=[settings.HYDRA_HOME, settings.HYDRA_KEYS, cache, repository / ".git"],
    )
    interpreter = Interpreter.inspect(python or usual_python(repository))
    checkout = repository.resolve() if (repository / ".git").exists() else None
    auditor = Auditor(
        interpreter, sandbox, policy=policy, cache=cache, checkout=checkout, root=root
    )
    if diff is None:
        return audit_branch(auditor, repository, options["base"], acceptance_tests)
    return audit_patch(auditor, repository, diff, acceptance_tests)


def _read(name: str) -> bytes:
    try:
        with sys.stdin.buffer if name == "-" else Path(name).open("rb") as file:
            content = file.read(MAX_PATCH_BYTES + 1)
    except OSError as error:
        raise InvalidError(f"Cannot read {name}: {error.strerror}.") from error
    if len(content) > MAX_PATCH_BYTES:
        shown = "Standard input" if name == "-" else name
        raise LimitError(f"{shown} is over the limit of {MAX_PATCH_BYTES:,} bytes.")
    return content


def _text_of(name: str) -> str:
    content = _read(name)
    try:
        return content.decode(encoding_of(content))
    except UnicodeError as error:
        raise InvalidError(f"{name} is not UTF-8. Save it as that.") from error
