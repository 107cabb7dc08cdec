"""Input past each limit, sent to a real server whose memory is capped."""

import json

import psutil

from tests.support.calls import ok, refusal

SPARE_MEMORY = 400 * 1024**2  # threads' stacks count towards it
SCORES = {"candidate": "v2", "champion": "v1", "champion_scores": [0.8] * 5}
CSV = {"Content-Type": "text/csv"}


def test_input_past_each_limit_is_refused_in_bounded_memory(console):
    admin = console.admin
    agent = console.api(ok(admin.post("agents", name="trainer"))["key"])
    ok(admin.post("models", name="m", agent="trainer", champion="v1", baseline=0.8))
    serving = psutil.Process(console.process.pid).children(recursive=True)
    for process in serving:
        if process.name() == "web server":
            cap = process.memory_info().data + SPARE_MEMORY
            process.rlimit(psutil.RLIMIT_DATA, (cap, cap))
    upload = "models/m/evaluations?candidate=v2&champion=v1"
    wide = {"name": "wide", **{str(number): 0 for number in range(300_000)}}

    answers = {
        "body": admin.post("agents", b" " * (4 * 1024**2 + 1)),
        "nesting": admin.post("agents", b"[" * 2_000_000),
        "details": agent.post("actions", action="observe", details=[[]] * 900_000),
        "digits": agent.post("models/m/readings", b'{"value": %s}' % (b"9" * 3_000_000)),
        "fields": admin.post("agents", json.dumps(wide).encode()),
        "batch": agent.post("models/m/readings", [{}] * 900_000),
        "scores": agent.post("models/m/evaluations", **SCORES, candidate_scores=[None] * 600_000),
        "rows": agent.post(upload, b"candidate,champion\n" + b"1,1\n" * 200_000, headers=CSV),
        "line": agent.post(upload, b"," * 1_000_000, headers=CSV),
        "name": admin.post("agents", name="x" * 3_000_000),
        "reason": admin.post("halt", reason="x" * 3_000_000),
    }

    assert {name: refusal(answer)[0] for name, answer in answers.items()} == {
        **dict.fromkeys(["body", "nesting", "details", "batch", "scores", "rows", "line"], 413),
        **dict.fromkeys(["digits", "fields", "name", "reason"], 400),
    }
    assert max(len(answer.content) for answer in answers.values()) < 2000
    assert ok(agent.post("actions", action="observe"))["allowed"]
    assert all(process.is_running() for process in serving)
