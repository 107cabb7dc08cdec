"""The `hydra-client` command line."""

import contextlib
import logging
import math
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Sequence
from datetime import datetime

from hydra_client import commands, rulebooks
from hydra_client.client import Client
from hydra_client.commands import Exit
from hydra_client.errors import (
    DeniedError,
    HaltedError,
    HydraError,
    RefusedError,
    StillWaitingError,
    UsageError,
)
from hydra_client.hooks import HOSTS, answering, installing, is_hook_call

EXIT_CODES = """\
HYDRA_URL is the console's address, and HYDRA_TOKEN the agent's or monitor's key.

exit codes:
  0   promoted, reported or completed (gate: the command's own code)
  1   the candidate lost, the reading caused a rollback, or the run made no commit
  2   wrong usage
  65  the console refused the input
  69  the console gave no usable answer
  75  still waiting when the time ran out
  77  denied, rejected or halted, or the key may not do this
"""


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if is_hook_call(words):
        return answering.answer(words[1:])
    # Split by hand: argparse drops a second `--`, which would change the approved command.
    cut = words.index("--") if words[:1] in (["gate"], ["mcp"]) and "--" in words else len(words)
    options = _parser().parse_args(words[:cut])
    options.command = words[cut + 1 :]

    logging.basicConfig(level=logging.INFO, format="hydra-client: %(message)s")
    # CI cancels a job with SIGTERM. Leaving by an exception lets the gate withdraw its request.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        if words[0] == "hook":
            return _hook(options)
        if words[0] == "mcp":
            from hydra_client.gateway.command import run

            run(options)
            return Exit.OK
        return int(options.act(_client(options), options))
    except HydraError as error:
        commands.complain(error)
        return _exit_code(error)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _hook(options: Namespace) -> Exit:
    try:
        if options.change == "install":
            installing.install(options.host, wait=options.wait, gateways=options.gateway)
        else:
            installing.uninstall(options.host)
    except OSError as error:
        raise UsageError(f"Cannot use {error.filename}: {error.strerror}.") from None
    return Exit.OK


def _client(options: Namespace) -> Client:
    if options.act is commands.compare:
        return Client(timeout=120)  # large files take the console a while to read
    if getattr(options, "timeout", None) is None:
        return Client()
    # Whoever will not wait long for a person will not wait long for a console that hangs.
    return Client(timeout=min(max(options.timeout / 3, 2), 10))


def _exit_code(error: HydraError) -> Exit:
    match error:
        case UsageError():
            return Exit.USAGE
        case DeniedError() | HaltedError() | RefusedError(status=401 | 403):
            return Exit.DENIED
        case RefusedError():
            return Exit.REFUSED
        case StillWaitingError():
            return Exit.WAITING
        case _:
            return Exit.UNAVAILABLE


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="hydra-client",
        description="Ask a Hydra Console before acting, and report to it afterwards.",
        epilog=EXIT_CODES,
        formatter_class=RawDescriptionHelpFormatter,
    )
    choices = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(act: Callable[..., int], summary: str, usage: str | None = None) -> ArgumentParser:
        child = choices.add_parser(act.__name__, help=summary, description=summary, usage=usage)
        child.set_defaults(act=act)
        return child

    gate = command(
        commands.gate,
        "run a command only once it is allowed, or approved and claimed",
        "hydra-client gate ACTION [OPTIONS] -- COMMAND...",
    )
    gate.add_argument(
        "--watch",
        action="store_true",
        help="end the command on a halt or LOCKDOWN, or if the console is silent for a minute",
    )
    gate.add_argument("action", metavar="ACTION")
    gate.add_argument(
        "--detail",
        type=_pair,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="shown to the approver beside the command; may be repeated",
    )

    evaluate = command(commands.evaluate, "propose a candidate, from a CSV file of scores")
    evaluate.add_argument("file", metavar="FILE", help="or - for standard input")
    compare = command(commands.compare, "propose a candidate, from each version's file of results")
    _add_comparing(compare)
    for proposes in (evaluate, compare):
        proposes.add_argument("--model", required=True)
        proposes.add_argument("--candidate", required=True, metavar="VERSION")
        proposes.add_argument("--champion", required=True, metavar="VERSION")
        proposes.add_argument("--digest", help="of the candidate's artifact")
    evaluate.add_argument("--candidate-column", metavar="HEADING", help="or a series, as run=new")
    evaluate.add_argument("--champion-column", metavar="HEADING", help="or a series, as run=old")
    evaluate.add_argument(
        "--series", action="append", default=[], metavar="HEADING=VALUE", help="read only such rows"
    )
    evaluate.add_argument("--rows", metavar="2-6,9", help="read only these lines of the file")

    report = command(commands.report, "report one reading of a model's live fitness")
    report.add_argument("value", type=float, metavar="VALUE")
    report.add_argument("--model", required=True)
    report.add_argument("--version", help="the version that was measured")
    report.add_argument("--id", help="a repeat of the same id counts once")
    report.add_argument("--at", type=_time, metavar="TIME", help="like 2025-03-31T14:05:00Z")

    run = command(commands.run, "have a code change audited and committed")
    which = run.add_mutually_exclusive_group(required=True)
    which.add_argument("--project", help="start a run in this project")
    which.add_argument("--resume", metavar="RUN", help="follow, or send a patch to, this run")
    run.add_argument("--name", help="the feature's name, in one line")
    run.add_argument("--description", help="by default, the name")
    run.add_argument("--patch", metavar="FILE", help="a git diff against the base, or -")
    run.add_argument("--swear-as", metavar="AGENT", help="first take the oath, as this agent")

    summary = "put a coding agent's tool calls through the gate"
    hook = choices.add_parser(
        "hook",
        help=summary,
        description=f"{summary}. The host calls: {answering.USAGE}",
    )
    hook.add_argument("change", choices=["install", "uninstall"])
    hook.add_argument("host", choices=HOSTS)
    hook.add_argument(
        "--wait",
        type=_seconds,
        default=installing.WAIT,
        metavar="SECONDS",
        help="for a person, before the model is told to call again (default: %(default)g)",
    )
    hook.add_argument(
        "--gateway",
        action="append",
        default=[],
        metavar="SERVER",
        help="leave this MCP server to the gateway; may be repeated",
    )

    summary = "stand before an MCP server, and put its tool calls through the gate"
    usage = "hydra-client mcp NAME [OPTIONS] (--url URL | -- COMMAND...)"
    _add_gateway(choices.add_parser("mcp", help=summary, description=summary, usage=usage))

    rulebook = command(
        rulebooks.rulebook, "save a rulebook, after printing its diff and its replay"
    )
    rulebook.add_argument("verb", choices=["apply"])
    rulebook.add_argument("file", metavar="FILE", help="or - for standard input")
    rulebook.add_argument("--name", required=True)
    rulebook.add_argument("--dry-run", action="store_true", help="print, and save nothing")

    for waits in (gate, evaluate, compare, run):
        waits.add_argument(
            "--timeout", type=_seconds, metavar="SECONDS", help="by default, wait until it ends"
        )
    for prints in (evaluate, compare, report, run):
        prints.add_argument("--json", action="store_true", help="print the console's answer")
    return parser


def _add_gateway(mcp: ArgumentParser) -> None:
    mcp.add_argument("name", metavar="NAME", help="a call is the action mcp.NAME.TOOL")
    mcp.add_argument("--url", help="of a remote server, in place of a command")
    mcp.add_argument(
        "--header-env",
        type=_pair,
        action="append",
        default=[],
        metavar="HEADER=VARIABLE",
        help="send the remote server this header, with that variable's value; may be repeated",
    )
    mcp.add_argument("--listen", type=_address, metavar="HOST:PORT", help="serve HTTP at /mcp")
    mcp.add_argument(
        "--agent", action="extend", nargs="+", metavar="NAME", help="whom --listen serves"
    )
    mcp.add_argument(
        "--wait",
        type=_seconds,
        default=50,  # The TypeScript SDK's clients give up after 60.
        metavar="SECONDS",
        help="for a person, before the model is told to call again (default: %(default)g)",
    )
    mcp.add_argument("--session", help="in the console; by default, a new one at each start")


def _add_comparing(compare: ArgumentParser) -> None:
    formats = "CSV, JSON Lines or a log of Inspect"
    compare.add_argument("candidate_file", metavar="CANDIDATE_FILE", help=formats)
    compare.add_argument("champion_file", metavar="CHAMPION_FILE")
    for role in ("id", "slice", "group"):
        compare.add_argument(f"--{role}-field", metavar="NAME", help=f"if it is not called {role}")
    compare.add_argument(
        "--metric", action="append", default=[], help="read only this one; may be repeated"
    )
    compare.add_argument(
        "--metadata",
        type=_pair,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="what the candidate is, such as its prompt; may be repeated",
    )


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise ArgumentTypeError(f"expected NAME=VALUE, got {text!r}")
    return name, value


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise ArgumentTypeError(f"expected HOST:PORT, like 127.0.0.1:8100, got {text!r}")
    return host, int(port)


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise ArgumentTypeError(f"expected a number of seconds, got {text!r}")


def _time(text: str) -> datetime:
    with contextlib.suppress(ValueError):
        if (moment := datetime.fromisoformat(text)).tzinfo:
            return moment
    raise ArgumentTypeError(f"expected a time with an offset, got {text!r}")
