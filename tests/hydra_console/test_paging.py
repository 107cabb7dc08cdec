import re
from datetime import timedelta
from html import unescape

import pytest
from django.db.models import F
from django.utils import timezone

from guardrails.accounts.models import Key
from guardrails.ledger.labels import SHELL
from guardrails.ledger.writing import writing
from guardrails.refusals import InvalidError
from hydra_console.output.paging import slice_of
from tests.support.calls import ok


def test_readings_of_one_moment_are_each_listed_once(api, agent, report):
    ok(report(*[0.8] * 1300))
    sizes, address = [], "models/digits/readings?limit=250"

    while address and len(sizes) < 9:
        page = ok(api(agent).get(address))
        sizes.append(len(page["results"]))
        address = page["next"] and page["next"].partition("/api/v1/")[2]

    assert sizes == [250] * 5 + [50]


@pytest.mark.parametrize(
    "order",
    [
        ["-created_at"],
        ["revoked_at", "-created_at"],
        ["-revoked_at"],
        [F("revoked_at").desc(nulls_first=True), "created_at"],
        ["person__name", F("revoked_at").asc(nulls_first=True)],
    ],
    ids=str,
)
def test_ties_and_nulls_page_alike_in_both_directions(viewer, order):
    times = [timezone.now() + timedelta(microseconds=n) for n in range(2)]
    with writing(SHELL):
        for n in range(14):
            revoked_at = [None, *times][n % 3]
            Key.objects.create(
                person=viewer, digest=n, created_at=times[n % 2], revoked_at=revoked_at
            )
    rows = Key.objects.order_by(*order)

    pages = [slice_of(rows, "", 3)]
    while pages[-1].next and len(pages) < 9:
        pages.append(slice_of(rows, pages[-1].next, 3))

    assert [row for page in pages for row in page.rows] == slice_of(rows, "", 99).rows
    assert [slice_of(rows, page.previous, 3) for page in pages[1:]] == pages[:-1]
    with pytest.raises(InvalidError, match="not one of this list's"):
        slice_of(Key.objects.order_by("digest"), pages[0].next, 3)


def test_a_row_that_arrives_between_two_pages_repeats_none(browse, viewer, report):
    values = [round(0.8001 + n / 10_000, 4) for n in range(150)]
    report(*values)
    first = browse(viewer).get("/models/digits/readings")
    report(0.9, 0.9)

    following = unescape(re.search(r'rel="next" href="(.*?)"', first.text)[1])
    second = browse(viewer).get(f"/models/digits/readings{following}")

    shown = [each.value for page in (first, second) for each in page.context["readings"]]
    assert shown == values[::-1]
