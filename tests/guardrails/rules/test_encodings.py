import pytest
from hypothesis import given
from hypothesis import strategies as st

from guardrails.rules.encodings import encoding_of

CODE_PAGES = ["cp1252", "latin_1"]


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_valid_utf_8_is_never_read_as_anything_else(text):
    data = text.encode()

    assert data.decode(encoding_of(data, code_pages=CODE_PAGES)) == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("text", ["value\n€ 0,5\n", "assert f('精度') != {**x}[-1]\r\n"])
def test_unicode_reads_the_same_in_each_of_its_encodings(text, encoding):
    data = text.encode(encoding)

    assert data.decode(encoding_of(data)) == text


@pytest.mark.parametrize("encoding", ["cp1251", "cp932", "gbk"])
def test_another_code_page_keeps_its_numbers_where_one_is_allowed(encoding):
    data = "Неделя;0,85\n".encode(encoding)

    assert data.decode(encoding_of(data, code_pages=CODE_PAGES)).endswith(";0,85\n")
    with pytest.raises(UnicodeError):
        data.decode(encoding_of(data))
