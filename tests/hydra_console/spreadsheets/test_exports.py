"""Files in the shapes that other tools export, through the API and the pages."""

from urllib.parse import urlencode

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from guardrails.refusals import InvalidError
from hydra_console.spreadsheets.choices import Choice
from hydra_console.spreadsheets.readings import open_readings, read_readings
from hydra_console.spreadsheets.scores import open_scores, read_scores
from tests.hydra_console.spreadsheets.test_readings import BERLIN
from tests.hydra_console.web.roles.evidence import typed
from tests.support.pages import text_of

VALUES = [0.81, 0.8, 0.55, 0.54]
FOLDS = "Fold,candidate,champion\n0,0.9,0.8\n1,0.78,0.8\n2,0.79,0.8\n3,0.88,0.8\n"
FIFTH = "4,0.93,0.8\n"


def table(header, *rows, order=range(4)):
    lines = [
        row.format(n=n, value=VALUES[n], unix=1741960800 + 3600 * n, percent=round(VALUES[n] * 100))
        for row in rows
        for n in order
    ]
    return "\n".join([header, *lines])


def values(text, **choice):
    readings, taken = read_readings(open_readings(text.encode()), Choice(**choice), BERLIN)
    return [value for _, value in readings], taken


TWO_METRICS = table(
    "run_id,key,value,step,timestamp",
    "r1,accuracy,{value},{n},{unix}000",
    "r1,ms,12{n},{n},{unix}000",
)
EXPORTS = {
    "MLflow, a metric": (
        table("run_id,key,value,step,timestamp", "r1,f1,{value},{n},{unix}000"),
        "value",
    ),
    "MLflow, runs": (
        table(
            "Start Time,Duration,Run ID,Name,Source Type,User,Status,accuracy",
            "2025-03-1{n} 02:00:00,4.{n}s,ab{n}f,owl-{n},LOCAL,ci,FINISHED,{value}",
            order=[3, 2, 1, 0],
        ),
        "accuracy",
    ),
    "W&B, a chart": (
        table('"Step","a - top1","a - top1__MIN","a - top1__MAX"', '"{n}","{value}","0","1"'),
        "a - top1",
    ),
    "W&B, runs": (
        table(
            '"Name","State","Created","Runtime","accuracy"',
            '"night-{n}","finished","2025-03-1{n}T02:00:00.000Z","6{n}","{value}"',
            order=[3, 2, 1, 0],
        ),
        "accuracy",
    ),
    "TensorBoard": (table("Wall time,Step,Value", "{unix}.25,{n},{value}"), "Value"),
    "TensorBoard, tags": (
        table("step,tag,value", "{n},accuracy,{value}", order=[1, 0, 3, 2]),
        "value",
    ),
    "Grafana": (
        table('sep=,\n"Time","avg(hit_rate)"', "2025-03-14 1{n}:00:00,{percent}%"),
        "avg(hit_rate)",
    ),
}


@pytest.mark.parametrize(("text", "heading"), EXPORTS.values(), ids=EXPORTS)
def test_an_export_is_read_oldest_first_and_its_column_is_named(text, heading):
    found, taken = values(text)

    assert (found, taken.columns["value"]) == (VALUES, heading)


def test_a_column_that_was_preferred_to_another_is_named_and_can_be_changed():
    text = table("_step,_timestamp,val_accuracy,loss", "{n},{unix}.5,{value},0.2")

    assert '"loss". The file also has numbers in "val_accuracy"' in values(text)[1].warnings[0]
    assert values(text, columns={"value": "val_accuracy"})[0] == VALUES


@pytest.mark.parametrize(
    ("text", "choice", "cause"),
    [
        (TWO_METRICS, {}, 'column "key" shows 2 series'),
        (TWO_METRICS, {"series": ["key=f1"]}, 'has no "f1". It has "accuracy", "ms"'),
        (TWO_METRICS, {"series": ["key=ms", "key=accuracy"]}, "one series for each column"),
        (TWO_METRICS, {"series": ["accuracy"]}, "as COLUMN=VALUE"),
        (TWO_METRICS, {"columns": {"value": "f1"}}, 'no column "f1"'),
        (TWO_METRICS, {"rows": "two"}, "Give the rows like"),
        (TWO_METRICS, {"rows": "90-99"}, "No row is left"),
        (table("step,host,value", "{n},a,{value}", "{n},b,1"), {}, 'column "host" shows 2'),
        (table("Time,eu,us", "{unix}000,{value},1"), {}, 'both "eu" and "us"'),
        ("Time,p95\n1741960800,900 ms\n1741960900,1.2 s", {}, "Export the data unformatted"),
    ],
    ids=range(10),
)
def test_what_could_mean_two_things_is_refused(text, choice, cause):
    with pytest.raises(InvalidError, match=cause):
        values(text, **choice)


def test_a_gap_is_skipped_only_if_another_series_explains_it_or_the_user_says_so():
    sparse = "Step,a,b\n0,0.8,\n1,,0.5\n2,0.7,\n"
    choice = {"columns": {"value": "a"}}

    assert values(sparse, **choice)[0] == [0.8, 0.7]
    with pytest.raises(InvalidError, match=r"Row 5.*skip missing values"):
        values(sparse + "3,NaN,1", **choice)
    assert "2 rows, 3, 5" in values(sparse + "3,NaN,1", **choice, skip_missing=True)[1].summary


@pytest.mark.parametrize(
    "label", ["Overall", "mean ± std", "Std. dev.", "All folds", "Gesamt", "\x1b[1mMean\x1b[0m"]
)
def test_a_summary_is_no_window(label):
    fields, taken = read_scores(open_scores(f"{FOLDS}{label},0.84,0.8".encode()), Choice())

    assert len(fields["candidate_scores"]) == 4
    assert "Left out row 6: a summary" in taken.summary


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        (",0.8375,0.8", "looks like a summary"),
        ("Ortalama,0.84,0.8", "looks like a summary"),
        ("0-3,0.8375,0.8", "looks like a summary"),
        ("avg4,0.86,0.8", "looks like a summary"),
        ("CV4,0.84,0.8", "looks like a summary"),
        ("3,0.88,0.8", "repeats row 5"),
    ],
)
def test_a_doubtful_row_is_read_only_if_chosen(last, cause):
    sheet = open_scores((FOLDS + last).encode())

    with pytest.raises(InvalidError, match=f"Row 6 {cause}"):
        read_scores(sheet, Choice())
    assert len(read_scores(sheet, Choice(rows="2-6"))[0]["candidate_scores"]) == 5


def test_a_window_with_an_odd_label_is_a_window():
    fields, _ = read_scores(open_scores(f"{FOLDS}holdout 2024,0.85,0.8".encode()), Choice())

    assert len(fields["candidate_scores"]) == 5


def test_a_mean_and_a_deviation_without_labels_are_no_windows():
    sheet = open_scores(b"candidate,champion\n0.9,0.8\n0.7,0.8\n0.95,0.8\n0.85,0.8\n0.13,0")

    with pytest.raises(InvalidError, match="Row 5 looks like a summary"):
        read_scores(sheet, Choice())


def test_two_runs_in_one_column_are_paired_by_step():
    text = "run_id,key,value,step\nnew,f1,0.9,0\nnew,f1,0.7,1\nold,f1,0.6,1\nold,f1,0.8,0\n"
    choice = Choice({"candidate": "run_id=new", "champion": "run_id=old"})

    fields, _ = read_scores(open_scores(text.encode()), choice)

    assert fields == {"candidate_scores": [0.9, 0.7], "champion_scores": [0.8, 0.6]}
    with pytest.raises(InvalidError, match='do not each have every "step" once'):
        read_scores(open_scores(f"{text}old,f1,0.5,2".encode()), choice)


@pytest.fixture
def post(client, admin, api, model):
    def send(route, text, **query):
        address = f"/api/v1/models/digits/{route}?{urlencode(query)}"
        return client.post(
            address, text, "text/csv", headers={"Authorization": f"Bearer {api(admin).token}"}
        )

    return send


def test_nothing_is_promoted_on_a_summary_row(post, model):
    refused = post("evaluations", FOLDS + "Overall,0.8375,0.8", candidate="v2", champion="v1")

    assert "got 4" in refused.json()["detail"]
    assert "Left out row 6" in refused.json()["detail"]
    assert not model.evaluations.exists()


def test_the_api_says_what_it_read_and_takes_choices(post):
    text = FOLDS.replace("candidate", "new") + FIFTH + "Mean,0.856,0.8\nStd,0.06,0"

    judged = post("evaluations", text, candidate="v2", champion="v1", candidate_column="new")
    tried = post("backtest", TWO_METRICS, series="key=accuracy")

    assert judged.json()["file"]["columns"] == {"candidate": "new", "champion": "champion"}
    assert judged.json()["file"]["left_out"] == {'a summary ("Mean", "Std")': "7-8"}
    assert (tried.json()["readings"], tried.json()["file"]["rows"]) == (4, "2-5")


def test_the_upload_page_shows_what_it_would_read_before_judging(browse, supervisor, model):
    def send(query="", **choices):
        file = SimpleUploadedFile("s.csv", (FOLDS.replace("candidate", "new") + FIFTH).encode())
        body = {"candidate": "v2", "champion": "v1", "file": file, **choices}
        return browse(supervisor).post(f"/models/digits/upload{query}", body, follow=True)

    assert b'<option value="new">' in send("?preview").content
    assert b"candidate: &quot;new&quot;" in send("?preview", candidate_column="new").content
    assert not model.evaluations.exists()
    assert "v2 has been judged. Read 5 rows, 2-6" in text_of(send(candidate_column="new"))


def test_the_backtest_page_offers_each_series(browse, supervisor, model):
    def send(**choices):
        body = typed(model) | {"file": SimpleUploadedFile("r.csv", TWO_METRICS.encode())}
        return browse(supervisor).post("/models/digits/backtest", body | choices)

    assert "key=accuracy key=ms" in text_of(send(), 400)
    assert "Read 4 rows, 2-5" in text_of(send(series="key=accuracy"))
