"""Files of results as tools write them. Inspect 0.3 wrote those in `inspect_logs/`."""

import io
import json
import zipfile
from pathlib import Path

import pytest

from guardrails.refusals import InvalidError, LimitError
from hydra_console.spreadsheets.results import inspect_logs
from hydra_console.spreadsheets.results.joining import join_files
from hydra_console.spreadsheets.results.rows import Wanted

LOGS = Path(__file__).with_name("inspect_logs")
EVAL, LOG = (LOGS / "candidate.eval").read_bytes(), (LOGS / "champion.json").read_bytes()
PLAIN = b"id,slice,right,ms\na,x,1,1.5\nb,y,0,20.25\n"


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def sample(doc_id, filter="none", **more):
    row = {"doc_id": doc_id, "doc": {"subject": "law"}, "target": 2, "filtered_resps": ["2"]}
    return {**row, "filter": filter, "doc_hash": f"hash-{doc_id}", "exact_match": 1.0, **more}


def archive(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, text in members.items():
            zipped.writestr(f"{name}.json", text)
    return file.getvalue()


ROWS = [
    {"id": "b", "slice": "y", "right": False, "ms": 20.25, "text": "\u2028"},
    {"id": "a", "slice": "x", "right": True, "ms": 1.5, "seed": 4},
]


@pytest.mark.parametrize(
    "saved",
    [
        "id;slice;right;ms\r\nb;y;FALSE;20,25\r\na;x;TRUE;1,5\r\n;;;\r\n".encode("utf-8-sig"),
        "ID\tSlice\tright\tms\na\tx\tpass\t1.5\nb\ty\tfail\t20.25".encode("utf-16"),
        b',id,slice,right,ms,answer\n0,a,x,1,1.5,"one\ntwo"\n1,b,y,0,20.25,three\n',
        lines(*ROWS),
        lines(*ROWS).decode().replace("\n", "\r\n\r\n").encode("utf-16"),
        json.dumps(ROWS, indent=2).encode("utf-8-sig"),
        lines(
            {"id": "a", "metadata": {"slice": "x "}, "scores": {"right": 1, "ms": 1.5}},
            {"id": "b", "metadata": {"slice": "y"}, "scores": {"right": 0, "ms": 20.25}},
        ),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved):
    assert join_files(PLAIN, saved, Wanted()) == join_files(PLAIN, PLAIN, Wanted())


def test_inspects_two_formats_are_joined_and_epochs_are_averaged():
    joined = join_files(EVAL, LOG, Wanted(slice="topic"))

    assert [
        (each["slice"], each["candidate"]["match"], each["champion"]["match"])
        for each in joined.examples
    ] == [("small", 1, 0)] * 3 + [("large", 1, 1)] * 2 + [("large", 0, 1)]
    assert joined.summary.startswith("Read 6 examples (Inspect)")


def test_the_harness_has_a_metric_for_each_filter():
    one, two = lines(sample(0, bleu=["a", "b"])), lines(sample(0, "strict"), sample(0, "loose"))

    [plain], [filtered] = (join_files(f, f, Wanted(slice="subject")).examples for f in (one, two))

    assert (plain["slice"], plain["candidate"]) == ("law", {"exact_match": 1})
    assert filtered["candidate"] == {"exact_match,strict": 1, "exact_match,loose": 1}


def test_the_user_can_choose_the_fields():
    wanted = Wanted(id="ms", group="slice", metrics=["right"])

    first = join_files(PLAIN, PLAIN, wanted).examples[0]

    assert (first["id"], first["group"], first["candidate"]) == ("1.5", "x", {"right": 1})


def test_a_slice_and_a_group_that_the_first_example_lacks_are_still_read():
    rows = lines({"id": "a", "right": 1}, {"id": "b", "right": 0, "slice": "safety", "group": 7})
    log = json.loads(LOG)
    log["samples"][-1]["metadata"]["slice"] = "safety"

    last = join_files(rows, rows, Wanted()).examples[-1]

    assert (last["slice"], last["group"], last["candidate"]) == ("safety", "7", {"right": 0})
    assert join_files(EVAL, json.dumps(log).encode(), Wanted()).examples[-1]["slice"] == "safety"


@pytest.mark.parametrize(
    "file",
    [
        b"id,exact_match,run_time,seed\na,1,2.5,4\n",
        lines({"id": "a", "exact_match": 1, "run_time": 2.5, "seed": 4}),
        lines(sample(0, run_time=2.5)),
    ],
)
def test_a_metric_named_like_bookkeeping_is_read_if_the_policy_needs_it(file):
    [example] = join_files(file, file, Wanted(needed=["run_time", "absent"])).examples

    assert example["candidate"] == {"exact_match": 1, "run_time": 2.5}


def test_inspects_samples_that_share_a_chosen_id_are_not_taken_for_epochs():
    with pytest.raises(InvalidError, match='repeats the id "small"'):
        join_files(EVAL, LOG, Wanted(id="topic"))


@pytest.mark.parametrize(
    ("candidate", "champion", "cause"),
    [
        (PLAIN + b"c,x,1,2\n", PLAIN, 'Only the candidate\'s file has 1 of the ids: "c"'),
        (PLAIN, PLAIN + b"a,x,0,2\n", "champion's file: Row 4 repeats the id"),
        (PLAIN, PLAIN.replace(b"a,x", b"a,y"), 'its slice is "x" in one'),
        (PLAIN, PLAIN.replace(b"b,y", b",y"), "Row 3 has no id"),
        (PLAIN, b"case,right\na,1\nb,0\n", "Choose the id among"),
        (PLAIN, b"", "empty"),
        (PLAIN, b"[]", "no example"),
        (PLAIN, b"[1]", "not a JSON object"),
        (PLAIN, lines(*ROWS)[:-9], "Line 2 is not valid JSON"),
        (PLAIN, b"[" * 100_000, "nested too deeply"),
        (lines(sample(0)), lines(sample(0, doc_hash="other")), "not the same in both"),
        (lines(sample(0), sample(0)), PLAIN, "Row 2 repeats the id"),
        (EVAL[:9000], LOG, "damaged archive"),
        (archive(other="{}"), LOG, "no finished log"),
        (archive(header='{"status": "success"}', summaries="[{}]"), LOG, "no usable"),
        (archive(header='{"status": "success"}', summaries="[]"), LOG, "holds no sample"),
        (EVAL, LOG.replace(b'"success"', b'"cancelled"'), "did not finish"),
        (EVAL, LOG.replace(b'"scores"', b'"other"'), "was not scored"),
        (EVAL, LOG.replace(b'"value": "C"', b'"value": "good"'), "no number or grade"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_doubtful_file_is_refused_with_the_cause(candidate, champion, cause):
    with pytest.raises(InvalidError, match=cause):
        join_files(candidate, champion, Wanted())


@pytest.mark.parametrize("wanted", [Wanted(slice="topc"), Wanted(metrics=["f1"])])
def test_a_choice_that_the_file_lacks_is_refused(wanted):
    with pytest.raises(InvalidError, match=r"has no (field|metric)"):
        join_files(EVAL, LOG, wanted)


def test_an_archive_is_unpacked_only_up_to_the_limit(monkeypatch):
    monkeypatch.setattr(inspect_logs, "MAX_BYTES", 1000)

    with pytest.raises(LimitError, match="unpack to more"):
        join_files(EVAL, LOG, Wanted())


def test_too_many_rows_are_refused_before_any_is_read():
    with pytest.raises(LimitError, match="50,000 examples at most"):
        join_files(b"{}\n" * 50_001, PLAIN, Wanted())
