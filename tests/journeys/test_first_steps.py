"""From an empty console to a model with readings, by pasting what each empty page offers."""

import json
import os
import subprocess

import pytest

from tests.support.browser import join

pytestmark = pytest.mark.needs("chromium", "curl")


def paste(lines, **env):
    environment = {"PATH": os.environ["PATH"], **env}
    done = subprocess.run(["sh", "-c", lines], env=environment, capture_output=True, check=True)
    return json.loads(done.stdout)


def test_every_line_on_an_empty_page_works_when_pasted(console, page):
    admin = console.add_person("admin", "admin")
    join(page, admin["invite_url"])

    def offered(path):
        page.goto(console.url + path)
        return page.locator(".copyable pre").all_text_contents()

    def run(path, token):
        return [paste(line, HYDRA_TOKEN=token) for line in offered(path)]

    [agent] = run("/agents", admin["token"])
    [monitor] = run("/settings/monitors", admin["token"])
    assert offered("/agents/my-agent")[:1] == offered("/agents/my-agent/actions")
    [action] = run("/agents/my-agent/actions", agent["key"])
    [request] = run("/approvals", agent["key"])
    [model] = run("/models", admin["token"])
    reading, evaluation = run("/models/my-model", monitor["key"])
    assert (action["status"], request["status"], model["champion"]) == ("allowed", "pending", "v1")
    assert (reading["counted"], evaluation["status"]) == (1, "lost")

    page.goto(f"{console.url}/agents/-new")
    page.get_by_label("Name").fill("代理")
    page.get_by_role("button", name="Register an agent").click()
    assert paste(page.locator(".secret pre").nth(1).text_content())["allowed"]
