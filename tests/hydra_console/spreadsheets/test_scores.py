import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guardrails.refusals import InvalidError, LimitError
from hydra_console.spreadsheets import scores
from hydra_console.spreadsheets.choices import Choice
from hydra_console.spreadsheets.scores import MAX_BYTES, MAX_ROWS

CLEAN = "candidate,champion\n0.823,0.8\n0.9,0.91\n"
SCORES = {"candidate_scores": [0.823, 0.9], "champion_scores": [0.8, 0.91]}


def read_scores(data):
    return scores.read_scores(scores.open_scores(data), Choice())[0]


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_every_encoding_reads_the_same(encoding):
    text = "window,candidate,champion\nFrühjahr,0.823,0.8\nété,0.9,0.91\n"

    assert read_scores(text.encode(encoding)) == {
        **SCORES,
        "windows": [{"name": "Frühjahr"}, {"name": "été"}],
    }


SAVED_AS = {
    "windows line ends": CLEAN.replace("\n", "\r\n") + "\x1a",
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "decimal commas": "candidate;champion\n0,823;0,8\n0,9;0,91",
    "quoted decimal commas": 'candidate,champion\n"0,823","0,8"\n"0,9","0,91"',
    "tabs": CLEAN.replace(",", "\t"),
    "a sep line": "sep=~\n" + CLEAN.replace(",", "~"),
    "titles": "Candidate, champion\nExported 31 March,\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,\n\n"),
    "comments": CLEAN + "# checked twice\n",
    "two exports joined": "candidate,champion\n0.823,0.8\ncandidate,champion\n0.9,0.91",
    "other case and order": " CHAMPION , Candidate_Score (F1)\n0.8, 0.823\n0.91, 0.9",
    "percent signs": "candidate,champion\n82.3%,80 %\n90%,91%",
    "an index and notes": ",candidate,champion,note,\n0,0.823,0.8,fine,odd\n1,0.9,0.91",
    "a mean at the foot": "fold,candidate,champion\n1,0.823,0.8\n2,0.9,0.91\nMean:,0.86,0.85",
    "an empty window column": "window,candidate,champion\n,0.823,0.8\n,0.9,0.91",
    "numbers kept as text": 'candidate,champion\n="0.823",\'0.8\n9E-1,.91',
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(text):
    assert read_scores(text.encode()) == SCORES


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("1.234,5;1", 1234.5),
        ("1,234.5;1", 1234.5),
        ("1 234,5;1", 1234.5),
        ("1’234.5;1", 1234.5),
        ("1,234;0.5", 1234),
        ("1.234;0,5", 1234),
        ("1,234;1", 1.234),
        ("−0,5;1", -0.5),
        ("(0.5);1", -0.5),
        ("$12.50;1", 12.5),
    ],
)
def test_the_decimal_mark_is_settled_by_both_columns(rows, expected):
    assert read_scores(f"candidate;champion\n{rows}".encode())["candidate_scores"] == [expected]


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ("0", "99.5", [0, 99.5]),
        ("2025-03-01", "2025-03-07", ["2025-03-01", "2025-03-07"]),
        ("01/03/2025", "14/03/2025", ["2025-03-01", "2025-03-14"]),
        (
            "2025-03-01",
            "2025-03-07 12:00+02:00",
            ["2025-03-01T00:00:00+00:00", "2025-03-07T10:00:00+00:00"],
        ),
    ],
)
def test_bounds_are_all_of_one_kind(start, end, expected):
    [window] = read_scores(f"Start,End,candidate,champion\n{start},{end},1,2".encode())["windows"]

    assert [window["start"], window["end"]] == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "The file is empty"),
        ("candidate,champion\n\n", "no rows under the header in row 1"),
        ("new,old\n1,2", 'header with the columns "candidate" and "champion"'),
        ("candidate,Candidate,champion\n1,2,3", 'Row 1: both "candidate" and "Candidate"'),
        (CLEAN + "0.9\n", 'Row 4, column "champion": the cell is empty'),
        (CLEAN + "\nNaN,1", 'Row 5, column "candidate": "NaN" is not a finite number'),
        (CLEAN + "1,-inf", 'Row 4, column "champion": "-inf" is not a finite number'),
        (CLEAN + "1e999,1", 'Row 4.*"1e999" is too large'),
        (CLEAN + "TRUE,1", 'Row 4.*"TRUE" is not a number'),
        (CLEAN + "1_0,1", 'Row 4.*"1_0" is not a number'),
        (CLEAN + "#DIV/0!,", 'Row 4.*"#DIV/0!" is not a number'),
        (CLEAN + '"0,9",1', "Row 4.*does not fit the decimal point"),
        (CLEAN + "0,9,0,8", "Row 4 has more cells than the header"),
        ("candidate,champion,,\n0,9,0,8", "Row 2 has more cells than the header"),
        ('candidate,champion,note\n1,2,"oops\n3,4,\n', "Row 2: a quotation mark"),
        ('candidate,champion\n"1,234",1', "Row 2.*decimal mark or a thousands separator"),
        ("candidate;champion\n1.234;1", "Row 2.*decimal mark or a thousands separator"),
        ("candidate,champion\n85%,84", 'Row 2, column "champion": "84" has no percent sign'),
        ("candidate (%),champion (%)\n85,84", "Row 2.*has no percent sign"),
        ("start,end,candidate,champion\n1,2025-03-01,1,2", 'column "end".*is not a number'),
    ],
)
def test_a_refusal_names_the_row_and_the_cause(text, cause):
    with pytest.raises(InvalidError, match=cause):
        read_scores(text.encode())


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"PK\x03\x04\x14\x00", r"workbook \(.xlsx.*Save the sheet as CSV"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", r"Excel workbook \(.xls\)"),
        (b"\x89PNG\r\n\x1a\n\x00\x00", "binary file"),
        (CLEAN.encode("utf-16")[:-1], "cut short or damaged"),
    ],
)
def test_a_file_that_is_not_csv_is_called_what_it_is(data, cause):
    with pytest.raises(InvalidError, match=cause):
        read_scores(data)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "\n" * MAX_BYTES, "bytes; the limit is"),
        ("candidate,champion\n" + "1,2\n" * (MAX_ROWS + 1), "more than 1,000 rows"),
        (CLEAN + "," * 70_000, "Row 4 is longer than"),
    ],
    ids=["bytes", "rows", "line"],
)
def test_a_file_past_a_limit_is_refused(text, cause):
    with pytest.raises(LimitError, match=cause):
        read_scores(text.encode())


def test_a_file_at_the_limit_is_read_whole():
    scores = read_scores(b"candidate,champion\n" + b"1,2\n" * MAX_ROWS)

    assert scores["candidate_scores"] == [1] * MAX_ROWS


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_any_finite_score_survives_decimal_commas(scores):
    text = "candidate;champion\n" + "".join(f"{score!r};1\n" for score in scores)

    assert read_scores(text.replace(".", ",").encode())["candidate_scores"] == scores


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text(alphabet='0123456789,.;"\n\r-/:%e (T'))
def test_any_text_is_read_in_pairs_or_refused(body):
    with contextlib.suppress(InvalidError):
        scores = read_scores(f"candidate,champion,start\n{body}".encode())
        assert len(scores["candidate_scores"]) == len(scores["champion_scores"]) > 0
