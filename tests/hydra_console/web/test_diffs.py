import html

import pytest
from django.utils.html import strip_tags

from guardrails.playbooks.models import Attempt
from hydra_console.web import diffs
from tests.support.repositories import Repository

NUMBERS = "".join(f"n{number} = {number}\n" for number in range(1, 31))


@pytest.fixture
def review(tmp_path):
    repository = Repository(tmp_path / "repository", {"a.py": NUMBERS, "old.txt": "old\n"})

    def of(edits, *concerns):
        found = [{"kind": "k", "file": f, "line": line, "message": "m"} for f, line in concerns]
        audit = {"failures": [], "concerns": found}
        repository.write(edits)
        diff = repository.run("diff", "--cached").stdout.decode()
        return diffs.review(Attempt(files=sorted(edits), diff=diff, audit=audit))

    return of


def lines(file):
    return [line for hunk in file.hunks for line in hunk]


def test_a_finding_sits_at_its_line_or_else_as_near_as_it_can(review):
    edited = NUMBERS.replace("n2 = 2\n", "").replace("= 25", "= 52")
    places = [("a.py", 24), ("a.py", 12), ("a.py", None), ("other.py", 1), (None, None)]

    shown = review({"a.py": edited}, *places)

    [file] = shown.files
    assert [(line.text, line.old, line.new) for line in lines(file) if line.notes] == [
        ("n25 = 52", None, 24)
    ]
    assert [note.line for note in file.notes] == [12, None]
    assert [bool(note.anchor) for note in shown.notes] == [True, True, True, False, False]
    assert (len(file.hunks), file.added, file.removed) == (2, 1, 2)


@pytest.mark.parametrize("name", ["new.py", "a b/c.txt", 'an "odd" name.txt'])
def test_code_stays_text_even_if_it_looks_like_markup_or_a_diff(review, name):
    code = ['"""<script>', "diff --git a/x b/x", "@@ -1 +1 @@", '&amp;"""', "", "++ b/é", "def f("]

    [file] = review({name: "\n".join(code)}).files

    assert [html.unescape(strip_tags(line.html)) for line in lines(file)] == code
    assert ("t-string" in lines(file)[1].html) == name.endswith(".py")
    assert (file.path, file.remarks, lines(file)[-1].ends_without_newline) == (name, ["new"], True)


def test_characters_that_would_hide_code_are_spelt_out(review):
    [file] = review({"new.py": "# harmless\rimport os  # \u202e\n"}).files

    assert strip_tags(lines(file)[0].html) == "# harmless␍import os  # U+202E"


def test_a_name_made_of_a_letter_that_draws_nothing_is_spelt_out(review):
    [file] = review({"new.js": "const { timeout, \u3164 } = query;\n"}).files

    assert strip_tags(lines(file)[0].html) == "const { timeout, U+3164 } = query;"


def test_files_with_no_lines_to_show_say_why(review):
    binary, deleted = review({"logo.png": b"\0\1", "old.txt": None}).files

    assert "binary" in binary.remarks[1]
    assert (binary.hunks, deleted.remarks, deleted.removed) == ([], ["deleted"], 1)


@pytest.mark.parametrize(
    "second", ["@@ -9 +9,2 @@\n-c\n+d\n", "@@ -9 +9 @@\n-c\n+d\n+e\n", "@@ -9"]
)
def test_a_hunk_of_another_length_than_it_announces_is_named_as_missing(second):
    diff = f"diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n{second}"

    [file] = diffs.review(Attempt(files=["x"], diff=diff)).files

    assert [line.text for line in lines(file)] == ["a", "b"]
    assert "not shown in full" in file.remarks[0]


def test_a_long_diff_is_cut_and_still_names_every_file(review):
    shown = review({"long.txt": "x\n" * diffs.MOST_LINES, "z.py": "hidden = 1\n"})

    assert shown.is_cut
    assert (shown.files[1].path, shown.files[1].hunks) == ("z.py", [])
    assert "not shown" in shown.files[1].remarks[0]
