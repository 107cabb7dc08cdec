"""`hydra-client gate --watch`, as a process of its own, since it adopts and ends its children."""

import contextlib
import os
import signal
import subprocess
import sys

import pytest

from tests.support.calls import ok
from tests.support.servers import has_ended

IMPATIENT = """
from hydra_client import cli, watched_command, watching
watching.SECONDS_BETWEEN_CHECKS, watching.LONGEST_SILENCE = 0.1, {silence}
watched_command.SECONDS_TO_END = 0.5
raise SystemExit(cli.main())
"""
SIGNALLED_AT_THE_START = """
import signal, subprocess
class Signalled(subprocess.Popen):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        print(self.pid, flush=True)
        signal.raise_signal(signal.SIGTERM)
subprocess.Popen = Signalled
"""
UNDER_NOHUP = "import signal; signal.signal(signal.SIGHUP, signal.SIG_IGN)"
# A child, a daemon in a session of its own whose parent has gone, and a shell that ignores SIGTERM.
FAMILY = """
sleep 60 & child=$!
daemon=$(setsid sleep 60 >/dev/null 2>&1 & echo $!)
trap '' TERM; echo $child $daemon $$; exec sleep 60
"""
YES = (201, {"id": "a1", "allowed": True, "status": "allowed", "reason": "", "approval": None})


def watched(url, key, script, silence=60, prelude=""):
    words = ["gate", "observe", "--watch", "--", "sh", "-c", script]
    return subprocess.Popen(
        [sys.executable, "-c", prelude + IMPATIENT.format(silence=silence), *words],
        env={**os.environ, "HYDRA_URL": url, "HYDRA_TOKEN": key},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.mark.parametrize("stop", ["halted", "LOCKDOWN"])
def test_a_stop_ends_the_command_and_all_that_it_started(cast, stop):
    with watched(cast.url, cast.key, FAMILY) as gate, contextlib.ExitStack() as stack:
        family = [int(pid) for pid in gate.stdout.readline().split()]
        assert [has_ended(pid) for pid in family] == [False] * 3
        if stop == "halted":
            ok(cast.admin.post("halt", reason="A drill."))
            stack.callback(cast.admin.post, "halt/resume", reason="It is over.")
        else:
            cast.set_level("LOCKDOWN")

        assert gate.wait(30) == 77
        assert [has_ended(pid) for pid in family] == [True] * 3
        assert stop in gate.stderr.read()


def test_a_short_silence_is_sat_out_and_a_long_one_ends_the_command(scripted):
    with watched(scripted(YES, (502, b"")).url, "key", "sleep 0.5; exit 7") as gate:
        assert gate.wait(30) == 7
    with watched(scripted(YES, (502, b"")).url, "key", "sleep 60", silence=0.3) as gate:
        assert (gate.wait(30), "has not answered" in gate.stderr.read()) == (69, True)


def test_input_and_signals_reach_the_command(cast):
    with watched(cast.url, cast.key, "cat") as gate:
        print("hello", file=gate.stdin, flush=True)
        assert gate.stdout.readline() == "hello\n"
        gate.send_signal(signal.SIGTERM)
        assert (gate.wait(30), gate.stdout.read()) == (128 + signal.SIGTERM, "")


def test_a_signal_just_as_the_command_starts_does_not_leave_it_running(scripted):
    with watched(scripted(YES).url, "key", "exec cat", prelude=SIGNALLED_AT_THE_START) as gate:
        command = int(gate.stdout.readline())
        assert (gate.wait(30), has_ended(command)) == (128 + signal.SIGTERM, True)


def test_under_nohup_the_command_outlives_a_hangup(scripted):
    script = "kill -HUP $PPID $$; exit 7"
    with watched(scripted(YES).url, "key", script, prelude=UNDER_NOHUP) as gate:
        assert gate.wait(30) == 7
