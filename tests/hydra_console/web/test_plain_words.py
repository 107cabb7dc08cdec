"""A page leads with what a thing means, not with its code."""

import pytest

from conclave import rules


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("RT-4: 5 integrity failures in 90-day rolling window", "5 integrity failures"),
        (rules.SUSTAINED_REASON, "An alert of false success"),
    ],
)
def test_a_placement_is_told_without_its_rule_s_code(stored, shown):
    assert rules.in_plain_words(stored).startswith(shown)
