import pytest
from django.urls import reverse

from guardrails.autonomy.halting import halt
from tests.support.calls import ok
from tests.support.pages import text_of


@pytest.mark.parametrize(
    "words", ["halted the system", "SUPERVISOR Halted", "überlast", '"ÜBERLAST"']
)
def test_words_on_the_screen_are_found_on_the_page_and_in_its_download(browse, supervisor, words):
    halt(reason='"Überlast" again', actor=supervisor)

    page = browse(supervisor).get("/ledger", {"text": words})
    download = browse(supervisor).get(reverse("ledger-file", args=["ledger.csv"]), {"text": words})

    [event] = page.context["events"]
    assert "halted the system" in text_of(page)
    assert [row.split(b",")[0] for row in download.getvalue().splitlines()[1:]] == [
        b"%d" % event.seq
    ]


def test_an_agent_is_found_in_any_letter_case(browse, api, viewer, model):
    assert browse(viewer).get("/ledger", {"agent": "TRAINER"}).context["events"]
    assert ok(api(viewer).get("events", agent="Trainer"))["results"]
    assert ok(api(viewer).get("models", agent="Trainer"))["results"]
