"""The quick spelling of simple values is byte for byte that of RFC 8785."""

import pytest
import rfc8785
from hypothesis import example, given
from hypothesis import strategies as st

from guardrails.refusals import InvalidError
from guardrails.rules import chain

TEXTS = st.text(st.characters(codec="ascii")) | st.text()
NUMBERS = st.integers(1 - 2**53, 2**53 - 1) | st.floats(allow_nan=False, allow_infinity=False)
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXTS,
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
    max_leaves=8,
)


@given(VALUES)
@example("".join(map(chr, range(128))))
@example({"\U0001f600": 1, "\uff01": 2})  # UTF-16 sorts these the other way round
@example({"amounts": [1.0, 1e21, -0.0]})
def test_every_value_is_spelt_as_the_standard_says(value):
    assert chain.canonical(value) == rfc8785.dumps(value)


@pytest.mark.parametrize("value", [[2**53], {"n": -(2**53)}, {1: "one"}, ["\ud800"], [{1}]])
def test_what_the_standard_cannot_spell_is_refused(value):
    with pytest.raises(InvalidError):
        chain.canonical(value)
