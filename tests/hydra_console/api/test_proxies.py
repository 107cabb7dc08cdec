"""A request that names another host than HYDRA_BASE_URL does."""

import pytest

from tests.support.calls import ok


@pytest.fixture(autouse=True)
def _base(settings):
    settings.HYDRA_BASE_URL, settings.ALLOWED_HOSTS = "https://hydra.test", ["hydra.test"]


def test_the_next_page_is_at_the_base(api, admin):
    page = ok(api(admin).request("GET", "events", query={"limit": 1}, headers={"Host": "pod-1"}))

    assert page["next"].startswith("https://hydra.test/api/v1/events?")


def test_a_page_names_both_hosts(client, db):
    page = client.get("/sign-in", headers={"Host": "pod-1"})

    assert page.status_code == 400
    assert "pod-1" in page.text
    assert "HYDRA_BASE_URL is https://hydra.test" in page.text
