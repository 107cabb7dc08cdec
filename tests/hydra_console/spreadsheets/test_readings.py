from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from guardrails.refusals import InvalidError, LimitError
from hydra_console.spreadsheets.choices import Choice
from hydra_console.spreadsheets.readings import open_readings, read_readings
from hydra_console.spreadsheets.sheet import MAX_LINES

BERLIN = ZoneInfo("Europe/Berlin")
MOMENT = datetime(2025, 3, 14, 13, 5, tzinfo=UTC)


def read(text):
    return read_readings(open_readings(text.encode()), Choice(), BERLIN)[0]


def times(*cells):
    return [at for at, _ in read("time;value\n" + "".join(f"{cell};1\n" for cell in cells))]


@pytest.mark.parametrize(
    "cell",
    [
        "2025-03-14T13:05:00Z",
        "2025-03-14 14:05",
        "2025-03-14 13:05:00.000 UTC",
        "2025/3/14 08:05 GMT-5",
        "20250314T140500",
        "14/03/2025 14:05",
        "3/14/25, 2:05:00\u202fPM",
        "14.03.2025 14:05",
        "14-Mar-25 14:05",
        "March 14th, 2025 at 2:05 p.m.",
        "Fri, 14 Mar 2025 18:35:00 +0530",
        "1741957500",
        "1741957500000",
        "1741957500000000000",
        "2025年3月14日 14:05",
        "2025. 3. 14. 14:05",
        "14. 3. 2025 14:05",
        "14th of March 2025 14:05:00,000",
        "Friday, 14/03/2025 1:05 pm utc",
        "2025/03/14 13:05:00 +0000 UTC",
        "14 Mar 2025 18:35 UTC+5:30",
        "Fri Mar 14 2025 14:05:00 GMT+0100 (Central European Standard Time)",
    ],
)
def test_times_as_people_write_them(cell):
    assert times(cell) == [MOMENT]


@pytest.mark.parametrize(
    "text",
    [
        "Timestamp,Fitness\n2025-03-14 14:05,0.85",
        "Accuracy\n\nrecordedAt,model,Accuracy\n2025-03-14 14:05,v1,85%",
        "loss,value,when\n3,0.85,2025-03-14 14:05",
        "date,f1_macro\n2025-03-14 14:05,0.85",
        "Datum;Uhrzeit;Güte\n14.03.2025;14:05;0,85",
    ],
)
def test_columns_under_the_names_that_people_give_them(text):
    assert read(text) == [(MOMENT, 0.85)]


@pytest.mark.parametrize("text", ["value\n0.9\n0.85", "Score\n0,9\n\n0,85\n"])
def test_readings_without_times_keep_their_order(text):
    assert read(text) == [(None, 0.9), (None, 0.85)]


def test_an_export_with_the_newest_first_comes_back_oldest_first():
    assert [value for _, value in read("date,value\n2025-03-02,1\n2025-03-01,2")] == [2, 1]


@pytest.mark.parametrize(
    ("cells", "month"),
    [
        (["01/02/2025 12:00", "13/02/2025 12:00"], 2),
        (["01/02/2025 12:00", "01/13/2025 12:00"], 1),
        (["01.02.2025 12:00"], 2),
        (["03/03/2025 12:00"], 3),
        (["2025/3/4 12:00"], 3),
    ],
)
def test_the_whole_column_settles_day_and_month(cells, month):
    assert {at.month for at in times(*cells)} == {month}


def test_midnight_and_noon_on_a_twelve_hour_clock():
    assert [at.hour for at in times("1/13/25 12:30 AM UTC", "1/13/25 12 PM UTC")] == [0, 12]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["01/01/2025", "01/02/2025"], 'Row 3.*"01/02/2025" could have the day or the month first'),
        (["13/01/2025", "01/13/2025"], "Row 3.*is not a date"),
        (["2025-02-30"], "Row 2.*is not a date"),
        (["25-03-14"], "is not a date"),
        (["2025/13/3"], "is not a date"),
        (["March 2025"], "is not a date"),
        (["14 March"], "is not a date"),
        (["140325"], "is not a date"),
        (["2025/03/14 14:05 CET+1"], "is not a date"),
        (["45717"], "is not a date"),
        (["14:05"], "is not a date"),
        (["2025-03-14 14:05 PM"], "is not a date"),
        (["2025-03-14 14:05 CST"], "is not a date"),
        (["0001-01-01"], "is not a date"),
        (["2025-03-14", ""], 'Row 3, column "time": the cell is empty'),
        (["2025-10-26 02:30"], "twice or never in Europe/Berlin"),
        (["2025-03-30 02:30"], "twice or never in Europe/Berlin"),
    ],
)
def test_a_doubtful_time_is_refused(cells, cause):
    with pytest.raises(InvalidError, match=cause):
        times(*cells)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0.9\n0.8", 'header with a column named "value"'),
        ("accuracy,loss\n1,2", 'both "accuracy" and "loss" could be the value column'),
        ("value\n1,234", "decimal mark or a thousands separator"),
        ("date,time,value\n2025-03-14,,1", 'Row 2, column "time": the cell is empty'),
    ],
)
def test_a_doubtful_file_is_refused(text, cause):
    with pytest.raises(InvalidError, match=cause):
        read(text)


def test_endless_empty_lines_are_refused_before_they_are_read():
    with pytest.raises(LimitError, match="too many lines"):
        read("value\n1" + "\n" * MAX_LINES)
