import json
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
from guardrails.workshop.auditor.patches import audit_patch
from guardrails.workshop.chronicle.patches import MAX_PATCH_BYTES
from guardrails.workshop.interpreter import Interpreter, usual_python
from guardrails.workshop.sandbox import choose_sandbox
from hydra_console.cli.base import ConsoleCommand

FAILED, NOT_AUDITED, CONCERNS = 1, 2, 3


class Command(ConsoleCommand):
    help = "Audit a patch against a repository's HEAD. This needs no server or database."
    refusal_exit_code = NOT_AUDITED

    def add_arguments(self, parser: CommandParser) -> None:
        parser.epilog = "Exits 0 passed, 1 failed, 2 could not audit, 3 passed with concerns."
        add = parser.add_argument
        add("repository", type=Path, metavar="REPO")
        add("--patch", required=True, metavar="FILE", help="a git diff; - reads standard input")
        add("--python", metavar="EXE", help="has pytest and the dependencies (default: REPO/.venv)")
        add("--json", action="store_true", dest="as_json", help="print audit_result as JSON")
        add("--acceptance-test", **_many("FILE"), help="a test that is no part of the patch")
        add("--coverage-floor", type=float, default=AuditPolicy.coverage_floor, metavar="PERCENT")
        add("--time-limit", type=float, default=AuditPolicy.time_limit, metavar="SECONDS")
        add("--gad-rule-off", **_many("RULE"), help=f"one of {', '.join(GAD_RULES)}")
        add("--protect", **_many("GLOB"), help="more paths that raise a concern if changed")
        add("--allow-unconfined", action="store_true", help="go on if no sandbox works here")

    def handle(self, *, as_json: bool, **options: Any) -> None:
        try:
            result = _audit(**options)
        except RefusalError as refusal:
            if as_json:
                answer = {"passed": False, "reason": str(refusal), "code": refusal.code}
                self.stdout.write(json.dumps(answer, indent=2))
            raise
        except Exception:
            # Python's own exit status for a crash would read as a failed audit.
            traceback.print_exc()
            sys.exit(NOT_AUDITED)
        self.stdout.write(json.dumps(result.to_dict(), indent=2) if as_json else _text(result))
        if not result.passed or result.concerns:
            sys.exit(CONCERNS if result.passed else FAILED)


def _many(metavar: str) -> dict[str, Any]:
    return {"action": "append", "default": [], "metavar": metavar}


def _audit(*, repository: Path, patch: str, python: str | None, **options: Any) -> AuditResult:
    policy = AuditPolicy(
        coverage_floor=options["coverage_floor"],
        time_limit=options["time_limit"],
        gad_rules_off=tuple(options["gad_rule_off"]),
        protected_paths=tuple(options["protect"]),
    )
    diff = _read(patch)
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
    auditor = Auditor(interpreter, sandbox, policy=policy, cache=cache)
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


def _text(result: AuditResult) -> str:
    lines = [f"{failure.type}: {failure}" for failure in result.failures]
    lines += [f"concern: {concern}" for concern in result.concerns]
    if result.sandbox == "unconfined":
        lines.append("The code ran unconfined: no sandbox works on this machine.")
    return "\n".join([*lines, result.reason])
