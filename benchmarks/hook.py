"""An allowed call through the hook, against the least Python program that asks the same gate.

    python -m benchmarks.hook [--rounds 100]

Each round starts every program once, in a shuffled order, against one console on loopback whose
agent follows the preset `coding-agent`.
"""

import argparse
import contextlib
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.calls import ok
from tests.support.console import Console

LEAST = """
import http.client, json, os, sys
sent = json.load(sys.stdin)
details = {"command": sent["tool_input"]["command"], "cwd": sent["cwd"]}
body = json.dumps({"action": "shell", "details": details, "session": sent["session_id"]})
headers = {"Authorization": "Bearer " + os.environ["HYDRA_TOKEN"]}
connection = http.client.HTTPConnection(os.environ["HYDRA_URL"].removeprefix("http://"))
connection.request("POST", "/api/v1/actions", body, {**headers, "Content-Type": "application/json"})
sys.exit(0 if json.load(connection.getresponse())["allowed"] else 2)
"""
PROGRAMS = {
    "the least program": [sys.executable, "-c", LEAST],
    "the hook": [str(Path(sys.executable).with_name("hydra-client")), "hook", "claude"],
}


def timed(command: list[str], env: dict[str, str]) -> float:
    sent = {"session_id": "s", "cwd": "/app", "tool_use_id": os.urandom(8).hex()}
    sent_text = json.dumps({**sent, "tool_name": "Bash", "tool_input": {"command": "git status"}})
    started = time.perf_counter()
    subprocess.run(command, input=sent_text, env=env, text=True, check=True)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    rounds = parser.parse_args().rounds
    seconds: dict[str, list[float]] = {name: [] for name in PROGRAMS}
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(Console(Path(folder))) as console,
    ):
        admin = console.start().admin
        key = ok(admin.post("agents", name="coder"))["key"]
        ok(admin.post("rulebooks", name="coding", preset="coding-agent"))
        ok(admin.post("agents/coder/rulebook", rulebook="coding"))
        env = {"HYDRA_URL": console.url, "HYDRA_TOKEN": key}
        for _ in range(rounds):
            for name in random.sample(list(PROGRAMS), len(PROGRAMS)):
                seconds[name].append(timed(PROGRAMS[name], env))
    least = statistics.median(seconds["the least program"])
    for name, each in seconds.items():
        median = statistics.median(each)
        print(f"{name}: median {median * 1000:.0f} ms, {median / least:.2f} times the least")


if __name__ == "__main__":
    main()
