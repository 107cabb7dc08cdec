from datetime import UTC, datetime, timedelta

import pytest
from kombu import Connection, Queue

from hydra_console.runtime import broker


@pytest.fixture
def queue(tmp_path):
    folders = dict.fromkeys(("data_folder_in", "data_folder_out"), str(tmp_path))
    options = {**folders, "control_folder": str(tmp_path / "control")}
    with Connection(transport=broker.Transport, transport_options=options) as connection:
        queue = connection.SimpleQueue(Queue("default", routing_key="default"), no_ack=True)
        yield queue
        queue.close()


def expiring(seconds):
    return {"expires": (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()}


def test_a_worker_skips_what_has_expired_or_is_damaged(queue, tmp_path):
    (tmp_path / "0_empty.default.msg").touch()
    queue.put("stale", headers=expiring(-1))
    queue.put("fresh", headers=expiring(60))
    queue.put("lasting")

    assert [queue.get_nowait().payload for _ in range(2)] == ["fresh", "lasting"]
    assert not list(tmp_path.glob("*.msg"))


def test_expired_messages_do_not_pile_up_while_no_worker_runs(queue, tmp_path):
    queue.put("lasting")
    for _ in range(2 * broker.MESSAGES_BETWEEN_CLEARINGS):
        queue.put("stale", headers=expiring(-1))

    assert len(list(tmp_path.glob("*.msg"))) <= broker.MESSAGES_BETWEEN_CLEARINGS
    assert queue.get_nowait().payload == "lasting"
