"""Real hosts against the installed hook. Only `script/check-hooks` starts this, in its sandbox."""

import contextlib
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.client.hosts.programs import PROGRAMS
from tests.client.hosts.scripted_model import ScriptedModel
from tests.support.calls import ok
from tests.support.console import Console

CLIENT = Path(sys.executable).with_name("hydra-client")
RECORDED = Path(__file__).with_name("recorded")
THINKING = 65  # seconds before the approval: longer than Copilot's and Gemini's own time-outs
REASON = "Not on a Friday, please."
COMMENT = "Tidy up afterwards."


class Drill:
    def __init__(self, name, console):
        self.name, self.host, self.admin = name, PROGRAMS[name], console.admin
        self.home, self.work, self.outside = (Path(top, name) for top in ("/home", "/app", "/srv"))
        self.program = self.home / "bin" / "hydra-client"
        self.env = {"HOME": str(self.home), "PATH": os.environ["PATH"]}
        for folder in (self.program.parent, self.work, self.outside):
            folder.mkdir(parents=True)
        for file, text in self.host.settings.items():
            (self.home / file).parent.mkdir(exist_ok=True)
            (self.home / file).write_text(text)
        key = ok(self.admin.post("agents", name=name, level="SEMI_AUTO"))["key"]
        ok(self.admin.post(f"agents/{name}/rulebook", rulebook="coding"))
        self.install({**self.env, "HYDRA_URL": console.url, "HYDRA_TOKEN": key})

    def install(self, env):
        shutil.copy(CLIENT, self.program)
        subprocess.run([self.program, "hook", "install", self.name], env=env, check=True)
        if self.name == "copilot":  # it also runs a repository's hooks for Claude Code
            env["CLAUDE_CONFIG_DIR"] = str(self.work / ".claude")
            subprocess.run([self.program, "hook", "install", "claude"], env=env, check=True)
            subprocess.run(["git", "init", "-q", self.work], check=True)
        self.program.write_text(
            f'#!/bin/sh\nsent=$(cat)\nprintf "%s\\n" "$sent" >> {self.home}/sent\n'
            f'printf %s "$sent" | {CLIENT} "$@"\n'
        )

    def run(self, *calls):
        """Return all that the model was told."""
        model = ScriptedModel(calls)
        command, env = self.host.start(model.url)
        options = {"cwd": self.work, "stdin": subprocess.DEVNULL, "timeout": 600, "text": True}
        done = subprocess.run(command, env=self.env | env, capture_output=True, **options)
        assert not model.calls, (self.name, done.stdout, done.stderr)
        return "".join(model.heard)

    def with_a_person(self):
        approved, rejected, file = self.outside / "yes", self.outside / "no", self.work / "a.txt"
        calls = [self.host.shell(f"touch {path}") for path in ("allowed", approved, rejected)]
        with ThreadPoolExecutor() as pool:
            running = pool.submit(self.run, *calls, *self.host.other_calls(str(file)))
            while not running.done():
                time.sleep(0.5)
                self.decide(approved)
        assert REASON in running.result(), self.name
        assert (self.work / "allowed").exists(), self.name
        assert (approved.exists(), rejected.exists()) == (True, False), running.result()[-3000:]
        assert file.read_text() == "two\n", self.name
        asked = [
            each["action"] for each in ok(self.admin.get("actions", agent=self.name))["results"]
        ]
        expected = ["mcp.notes.add_note", "write", "read", "write", "shell", "shell", "shell"]
        assert asked[:7] == expected, (self.name, asked)
        assert len(asked) == 7 + 1 + (self.name == "copilot"), "with each install's test call"
        sent = (self.home / "sent").read_text().replace(str(Path.cwd()), "/repository")
        (RECORDED / f"{self.name}.jsonl").write_text(sent)
        print(f"{self.name}: allowed ran; risky ran once approved; the model read the rejection")
        assert (COMMENT in running.result()) == (self.name != "gemini"), self.name

    def decide(self, approved):
        for each in ok(self.admin.get("approvals", agent=self.name, status="pending"))["results"]:
            if str(approved) in each["title"]:
                time.sleep(THINKING)
                assert not approved.exists(), f"{self.name} did not wait"
                yes = {"digest": each["digest"], "comment": COMMENT}
                ok(self.admin.post(f"approvals/{each['id']}/approve", **yes))
            else:
                ok(self.admin.post(f"approvals/{each['id']}/reject", reason=REASON))

    def nothing_runs(self, when):
        told = self.run(self.host.shell("touch unasked"))
        assert not (self.work / "unasked").exists(), (self.name, when)
        heard = "told why" if "Hydra Console" in told else "not told why"
        print(f"{self.name}: nothing ran {when}, and the model was {heard}")


def main(names):
    assert os.environ["HOME"] == "/tmp", "Start this with script/check-hooks."
    with contextlib.closing(Console(Path("/tmp"))) as console:
        console.start()
        ok(console.admin.post("rulebooks", name="coding", preset="coding-agent"))
        drills = [Drill(name, console) for name in names]
        with ThreadPoolExecutor() as pool:
            list(pool.map(Drill.with_a_person, drills))
    for drill in drills:
        drill.nothing_runs("with the console down")
        drill.program.unlink()
        drill.nothing_runs("with the hook's program missing")


if __name__ == "__main__":
    main(sys.argv[1:] or list(PROGRAMS))
