from uuid import RFC_4122

import time_machine

from guardrails.rules.identifiers import time_ordered_id


def test_ids_sort_by_their_millisecond_and_differ_within_one():
    with time_machine.travel(1_700_000_000, tick=False) as clock:
        earlier = {time_ordered_id() for _ in range(100)}
        clock.shift(0.002)
        later = time_ordered_id()

    assert len(earlier) == 100
    assert max(earlier) < later
    assert {(each.version, each.variant) for each in earlier} == {(7, RFC_4122)}
