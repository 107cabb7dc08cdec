"""The console beside `mlflow server`: both with their defaults, on loopback.

They take turns in short rounds, so that a machine whose speed drifts treats them alike. Whichever
is not being measured is suspended. A ratio sets each side's best round against the other's.

python -m benchmarks.speed --mlflow PATH_TO_MLFLOW [--postgresql]
"""

import argparse
import json
import os
import signal
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from uuid import uuid4

import httpx
import psutil

from benchmarks import load
from tests.support import servers
from tests.support.calls import ok
from tests.support.console import Console

Rounds = dict[tuple[str, str], list[load.Result]]  # by subject and job

PEER = "MLflow"
BATCH = 1000
SETTLING_SECONDS = 65  # until MLflow's workers have all started, and the console's scheduler rests
IDLE_SECONDS = 80
# Connections that open all at once often go to one of MLflow's four workers, and stay there.
RAMP_SECONDS = 1
OFFLINE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
READ, DECIDE, REPORT = "read a champion", "gate decision", f"batch of {BATCH:,} readings"
DECIDE_ONCE = "gate decision with an Idempotency-Key"
RULEBOOK = """
rules:
  - {name: small refunds, action: refund, when: "details.amount <= 50", then: allow}
  - {name: large refunds, action: refund, when: "details.amount > 1000", then: ask}
  - {name: no gift cards, action: refund, when: "details.method == 'gift'", then: deny}
"""
# A little noise, all of it healthy.
VALUES = [round(0.9 + (number * 37 % 100) / 2000, 4) for number in range(BATCH)]


@dataclass
class Subject:
    port: int
    pid: int
    requests: dict[str, Callable[[int], bytes]]

    def processes(self) -> list[psutil.Process]:
        root = psutil.Process(self.pid)
        return [root, *root.children(recursive=True)]

    def processor_seconds(self) -> dict[int, float]:
        return {each.pid: sum(each.cpu_times()[:2]) for each in self.processes()}

    def signal(self, number: int) -> None:
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)


@contextmanager
def console(folder: Path, *, postgresql: bool, agents: int = 1) -> Iterator[Subject]:
    server = Console(folder)
    server.env["HYDRA_RATE_LIMIT"] = "0"
    try:
        (server.use_production_stack() if postgresql else server).start()
        ok(server.admin.post("rulebooks", name="refunds", text=RULEBOOK))
        batch = [{"value": value} for value in VALUES]
        keys, reads, reports = [], [], []
        for name in (f"n{number}" for number in range(agents)):
            keys.append(key := ok(server.admin.post("agents", name=name))["key"])
            ok(server.admin.post("models", name=name, agent=name, champion="v1", baseline=0.9))
            ok(server.admin.post(f"agents/{name}/rulebook", rulebook="refunds"))
            reads.append(load.request(f"/api/v1/models/{name}", token=key))
            reports.append(load.request(f"/api/v1/models/{name}/readings", body=batch, token=key))

        def decide(number: int, headers: str = "") -> bytes:
            body = {
                "action": "refund",
                "details": {"order": number, "amount": 20, "method": "card"},
            }
            key = keys[number % agents]
            return load.request("/api/v1/actions", body=body, token=key, headers=headers)

        requests = {
            READ: lambda number: reads[number % agents],
            DECIDE: decide,
            DECIDE_ONCE: lambda number: decide(number, f"Idempotency-Key: {uuid4().hex}\r\n"),
            REPORT: lambda number: reports[number % agents],
        }
        yield Subject(server.port, server.process.pid, requests)
    finally:
        server.close()


@contextmanager
def mlflow(program: str, folder: Path) -> Iterator[Subject]:
    port, api = servers.free_port(), "/api/2.0/mlflow"
    path = f"{Path(program).parent}{os.pathsep}{os.environ['PATH']}"
    process = subprocess.Popen(
        [program, "server", "--port", str(port)],
        cwd=folder,
        env={**os.environ, **OFFLINE, "PATH": path},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    http = httpx.Client(base_url=f"http://localhost:{port}", trust_env=False, timeout=60)

    def answers() -> bool:
        with suppress(httpx.TransportError):
            return http.get("/health").is_success
        return False

    def post(route: str, **body: object) -> dict:
        return http.post(f"{api}/{route}", json=body).raise_for_status().json()

    try:
        servers.wait_for(answers, 300)
        post("registered-models/create", name="m")
        for _ in range(2):
            post("model-versions/create", name="m", source="s3://bucket/model")
        post("registered-models/alias", name="m", alias="champion", version="1")
        run = post("runs/create", experiment_id="0")["run"]["info"]["run_id"]
        read = load.request(f"{api}/registered-models/alias?name=m&alias=champion")
        metrics = [
            {"key": "fitness", "value": value, "timestamp": 0, "step": step}
            for step, value in enumerate(VALUES)
        ]
        batch = json.dumps({"run_id": run, "metrics": metrics}).encode()

        def decide(number: int) -> bytes:
            body = {"name": "m", "alias": "champion", "version": str(1 + number % 2)}
            return load.request(f"{api}/registered-models/alias", body=body)

        def report(_: int) -> bytes:
            body = batch.replace(b'"timestamp": 0', b'"timestamp": %d' % (time.time_ns() // 1000))
            return load.request(f"{api}/runs/log-batch", body=body)

        yield Subject(port, process.pid, {READ: lambda _: read, DECIDE: decide, REPORT: report})
    finally:
        family = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGKILL)
        for child in family:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        process.wait()


def measure(
    subjects: dict[str, Subject], jobs: list[str], *, rounds: int, seconds: float
) -> Rounds:
    results: Rounds = defaultdict(list)
    for _, (name, subject), job in product(range(rounds), subjects.items(), jobs):
        if job not in subject.requests:
            continue
        subject.signal(signal.SIGCONT)
        before = subject.processor_seconds()
        result = load.run(subject.port, subject.requests[job], seconds=seconds, ramp=RAMP_SECONDS)
        subject.signal(signal.SIGSTOP)
        results[name, job].append(result)
        used = [now - before.get(pid, 0) for pid, now in subject.processor_seconds().items()]
        shares = [each / (seconds + RAMP_SECONDS) for each in sorted(used)[::-1] if each > 0.1]
        cores = ", ".join(f"{each:.2f}" for each in shares)
        print(f"  {name}: {result.rate:,.1f}/s; cores by process: {cores}")
    return results


def show(results: Rounds) -> None:
    best = {key: max(rounds, key=lambda each: each.rate) for key, rounds in results.items()}
    peer = next((result for (name, _), result in best.items() if name == PEER), None)
    for (name, job), result in best.items():
        ratio = f"; {result.rate / peer.rate:.1f}x" if peer and name != PEER else ""
        print(f"{name}: {job}: {result}{ratio}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mlflow", help="the program, in an environment of its own")
    parser.add_argument("--postgresql", action="store_true", help="measure on that stack too")
    parser.add_argument("--agents", type=int, default=1, help="that take turns to call")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=4)
    options = parser.parse_args()

    starters = {"SQLite": partial(console, postgresql=False, agents=options.agents)}
    if options.postgresql:
        starters["PostgreSQL"] = partial(console, postgresql=True, agents=options.agents)
    if options.mlflow:
        starters[PEER] = partial(mlflow, options.mlflow)
    with ExitStack() as running:
        subjects = {}
        for name, start in starters.items():
            folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
            subject = subjects[name] = running.enter_context(start(folder))
            running.callback(subject.signal, signal.SIGCONT)
            time.sleep(SETTLING_SECONDS)
            before = sum(subject.processor_seconds().values())
            time.sleep(IDLE_SECONDS)
            idle = (sum(subject.processor_seconds().values()) - before) / IDLE_SECONDS
            print(f"{name}: idle, {idle:.1%} of a core", flush=True)
            subject.signal(signal.SIGSTOP)
        for jobs in ([READ], [DECIDE, DECIDE_ONCE], [REPORT]):
            show(measure(subjects, jobs, rounds=options.rounds, seconds=options.seconds))
        for name, subject in subjects.items():
            usage = [process.memory_full_info() for process in subject.processes()]
            pss, rss = (sum(getattr(each, kind) for each in usage) >> 20 for kind in ("pss", "rss"))
            print(f"{name}: {len(usage)} processes, PSS {pss} MiB, RSS {rss} MiB")


if __name__ == "__main__":
    main()
