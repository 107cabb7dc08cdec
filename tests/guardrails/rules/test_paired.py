"""The paired statistics against SciPy, and the guards that rest on them."""

from random import Random

import numpy as np
import pytest
from scipy import optimize, stats

from guardrails.refusals import InvalidError, LimitError
from guardrails.rules.comparison import compare
from guardrails.rules.examples import read_examples
from guardrails.rules.guards import Guard, judge_guards, read_guards, worse_slices
from guardrails.rules.numbers import Direction
from guardrails.rules.paired import Pair, difference, sign_test, tango_interval
from tests.support.examples import examples


def compared(given, metric=""):
    return compare(read_examples(given), metric=metric, n_windows=5, direction=Direction.HIGHER)


@pytest.mark.parametrize(("count", "size"), [(2, 1), (25, 1), (5000, 1), (40, 6)])
def test_numbers_get_the_paired_t_test_of_their_groups(count, size):
    chance = np.random.default_rng(count)
    ours, theirs = chance.normal(0.1, 1, (count, size)), chance.normal(0, 1, (count, size))
    pairs = [
        Pair(str(group), *scores)
        for group in range(count)
        for scores in zip(ours[group].tolist(), theirs[group].tolist(), strict=True)
    ]

    found = difference(pairs)

    means = ours.mean(axis=1), theirs.mean(axis=1)
    assert found.interval == pytest.approx([*stats.ttest_rel(*means).confidence_interval()])
    for p_value, way in ((found.p_higher, "greater"), (found.p_lower, "less")):
        assert p_value == pytest.approx(stats.ttest_rel(*means, alternative=way).pvalue)


@pytest.mark.parametrize(("wins", "losses"), [(1, 0), (53, 0), (12, 5), (3, 9), (5100, 4900)])
def test_pass_or_fail_gets_mcnemars_exact_test(wins, losses):
    exact = stats.binomtest(wins, wins + losses, alternative="greater").pvalue

    assert sign_test(wins, losses) == pytest.approx(exact)
    assert compared(examples(wins, losses, 10)).main.p_higher == pytest.approx(exact)


@pytest.mark.parametrize(("higher", "lower", "n"), [(12, 5, 100), (1, 9, 300), (4, 4, 20)])
def test_each_end_of_tangos_interval_is_where_the_score_test_turns(higher, lower, n):
    for end, z in zip(
        tango_interval(higher, lower, n), stats.norm.ppf([0.975, 0.025]), strict=True
    ):

        def unlikelihood(falling, end=end):
            shares = [falling + end, falling, 1 - 2 * falling - end]
            return -stats.multinomial.logpmf([higher, lower, n - higher - lower], n, shares)

        bounds = (max(0, -end) + 1e-12, (1 - end) / 2 - 1e-12)
        falling = optimize.minimize_scalar(unlikelihood, bounds=bounds, options={"xatol": 1e-10}).x
        score = (higher - lower - n * end) / np.sqrt(n * (2 * falling + end * (1 - end)))
        assert score == pytest.approx(z, abs=1e-4)


def test_copies_in_one_group_add_no_certainty():
    copies = [{**each, "group": number // 50} for number, each in enumerate(examples(100, 0, 200))]

    assert compared(copies).main.p_higher == 0.25


def test_many_small_gains_do_not_hide_a_few_groups_that_collapse():
    small = [Pair(f"a{group}", 1, member > 0) for group in range(30) for member in range(10)]
    collapsed = [Pair(f"b{group}", 0, 1) for group in range(3) for _ in range(10)]

    pairs = [pair._replace(champion=int(pair.champion)) for pair in small + collapsed]
    assert difference(pairs).p_higher == pytest.approx(0.5)


def test_the_order_of_examples_changes_nothing_and_a_group_stays_in_one_window():
    given = [{**each, "group": number // 7} for number, each in enumerate(examples(7, 0, 28))]
    shuffled = Random(1).sample(given, len(given))

    assert compared(shuffled) == compared(given)
    assert sorted(ours - theirs for ours, theirs in compared(given).window_scores) == [0] * 4 + [1]


@pytest.mark.parametrize(
    ("counts", "limit", "verdict"),
    [
        ((0, 3, 97), {"tolerance": 0.02}, "broken"),
        ((0, 2, 98), {"tolerance": 0.02}, "unsure"),  # exactly at its tolerance
        ((0, 2, 98), {"share": 0.019}, "broken"),
        ((0, 2, 298), {"tolerance": 0.02}, "unsure"),  # the t interval alone would let this hold
        ((0, 2, 998), {"tolerance": 0.02}, "held"),
        ((0, 0, 20), {"tolerance": 0}, "held"),
        ((0, 0, 19), {"tolerance": 0.9}, "unsure"),
        ((0, 19, 0), {"tolerance": 0.9}, "broken"),
        ((0, 3, 97), {"tolerance": 0, "direction": Direction.LOWER}, "held"),
    ],
)
def test_a_guards_verdict(counts, limit, verdict):
    [result] = judge_guards([Guard("accuracy", **limit)], compared(examples(*counts)))

    assert result.verdict == verdict


def test_a_guard_that_holds_on_few_examples_says_what_they_could_hide():
    [result] = judge_guards([Guard("accuracy", tolerance=0)], compared(examples(0, 0, 20)))

    assert stats.binom.pmf(0, 20, result.unseen_share) == pytest.approx(0.05)
    assert "could hide harm to 14% of cases" in result.reason


@pytest.mark.parametrize(("others", "is_worse"), [(1, True), (9, False)])
def test_a_worse_slice_is_found_after_allowing_for_the_number_of_slices(others, is_worse):
    fine = [each for n in range(others) for each in examples(5, 0, 5, slice=f"fine-{n}")]
    comparison = compared([*fine, *examples(0, 6, 0, slice="bad")])

    assert [*worse_slices(comparison, [], Direction.HIGHER)] == ["bad"] * is_worse
    assert not worse_slices(comparison, [Guard("accuracy", slice="bad")], Direction.HIGHER)


GOOD = {"id": "a", "candidate": {"f1": 1}, "champion": {"f1": 0}}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([], "at least one example"),
        ([1], "expected an object"),
        ([GOOD, GOOD], "'a' is repeated"),
        ([{**GOOD, "id": 1}, {**GOOD, "id": "1"}], "'1' is repeated"),
        ([{**GOOD, "id": None}], "id of example 1 must be"),
        ([{**GOOD, "slise": "x"}], "unknown field 'slise'"),
        ([{"id": "a", "candidate": {"f1": 1}}], "no scores of the champion"),
        ([{**GOOD, "champion": {"f1": 0, "ms": 3}}], "only the champion has 'ms'"),
        ([{**GOOD, "champion": {"f1": "0"}}], "f1 must be a number"),
        ([{**each, "group": "one"} for each in examples(9, 0, 0)], "at least 5 groups"),
        ([GOOD, *examples(9, 0, 0)], "several metrics: 'accuracy', 'f1'"),
    ],
)
def test_bad_examples_are_refused_with_the_cause(given, cause):
    with pytest.raises(InvalidError, match=cause):
        compared(given)


def test_every_example_needs_the_main_metric():
    with pytest.raises(InvalidError, match="'a' has no score for the main metric"):
        compared([GOOD, *examples(9, 0, 0)], "accuracy")


@pytest.mark.parametrize(
    "given",
    [
        [None] * 50_001,
        [{**GOOD, "id": n, "slice": n} for n in range(101)],
        [{"id": n, "candidate": {f"m{n}": 1}, "champion": {f"m{n}": 1}} for n in range(21)],
    ],
)
def test_each_limit_is_held(given):
    with pytest.raises(LimitError):
        read_examples(given)


@pytest.mark.parametrize(
    ("guard", "cause"),
    [
        ({"metric": "a"}, "either a tolerance or a share"),
        ({"metric": "a", "tolerance": 1, "share": 1}, "either a tolerance or a share"),
        ({"metric": "a", "tolerance": -1}, "at least 0"),
        ({"metric": "a", "tolerence": 1}, "must be among"),
        ({"metric": "a", "tolerance": 1, "direction": "up"}, "higher or lower"),
        ({"metric": 1, "tolerance": 1}, "must be texts"),
        ({"tolerance": 1}, "metric of guard 1 is required"),
    ],
)
def test_a_bad_guard_is_refused_with_the_cause(guard, cause):
    with pytest.raises(InvalidError, match=cause):
        read_guards([guard])
