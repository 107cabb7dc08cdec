import codecs
from pathlib import Path

import pytest

from guardrails.refusals import LimitError
from guardrails.workshop.chronicle.changes import ChangeError
from guardrails.workshop.chronicle.patches import MAX_PATCH_BYTES, apply_patch, replay
from tests.support.repositories import CAREFUL_DIVIDE, CARELESS_DIVIDE


def adding(path, mode="100644", line="x"):
    return (
        f"diff --git a/{path} b/{path}\nnew file mode {mode}\n--- /dev/null\n+++ b/{path}\n"
        f"@@ -0,0 +1 @@\n+{line}\n"
    ).encode()


def tree_after(source, files):
    return source.git("rev-parse", source.commit(files) + "^{tree}")


@pytest.mark.parametrize(
    "saved",
    [
        lambda patch: patch,
        lambda patch: patch.rstrip(b"\n"),
        lambda patch: codecs.BOM_UTF8 + patch,
        lambda patch: patch.replace(b"\n", b"\r\n"),
        lambda patch: patch.decode().replace("\n", "\r\n").encode("utf-16"),
    ],
    ids=["clean", "no last newline", "BOM", "CRLF", "PowerShell"],
)
def test_a_patch_gives_the_tree_that_git_would_however_it_was_saved(source, mirror, saved):
    tree = apply_patch(mirror, mirror.fetch(), saved(source.diff(CAREFUL_DIVIDE)))

    assert tree == tree_after(source, CAREFUL_DIVIDE)


@pytest.mark.parametrize(
    "command",
    [
        ("show", "--no-prefix"),
        ("show", "--src-prefix=old/", "--dst-prefix=new/"),
        ("format-patch", "-1", "--stdout"),
    ],
)
def test_new_files_land_where_they_belong_however_git_was_asked(source, mirror, command):
    base = mirror.fetch()
    tree = tree_after(source, {"docs/a b.md": "-- \n++ x\n", "tests/last.txt": "no newline"})

    assert apply_patch(mirror, base, source.run(*command).stdout) == tree


@pytest.mark.parametrize("prefix", ["", "b/"])
def test_a_plain_unified_diff_adds_its_files_where_it_says(source, mirror, prefix):
    files = {"docs/one.md": "x\n", "docs/two.md": "x\n"}
    patch = "".join(f"--- /dev/null\n+++ {prefix}{path}\n@@ -0,0 +1 @@\n+x\n" for path in files)

    assert apply_patch(mirror, mirror.fetch(), patch.encode()) == tree_after(source, files)


def test_crlf_latin_1_and_binary_files_keep_their_bytes(source, mirror):
    source.commit({"crlf.py": b"a = 1\r\n", "latin.py": b"# caf\xe9\n"})
    edits = {"crlf.py": b"a = 2\r\n", "latin.py": b"# th\xe9\n", "logo.bin": bytes(range(256))}

    assert apply_patch(mirror, mirror.fetch(), source.diff(edits)) == tree_after(source, edits)


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        (b" \n", "is empty"),
        (b"please add divide", "does not apply.*holds no diff"),
        (adding("miscounted.py", line="a = 1\n+b = 2"), "Line 7 .* beyond the hunk that line 5"),
        (adding("miscounted.py", line="a = 1\n\n+b = 2"), "Line 8 .* beyond the hunk"),
        (adding("calculator.py"), "does not apply.*already exists"),
        (adding("calculator.py/inner.py"), "does not apply"),
        (adding(".git/hooks/pre-commit"), r"nothing in \.git"),
        (adding("docs/.GIT/config"), r"nothing in \.git"),
        (adding("../outside.py"), "outside the repository"),
        (adding("invoice\u202eyp.txt"), "invisible character"),
        (adding("link", "120000", "calculator.py"), "symlink"),
        (adding("vendor", "160000", f"Subproject commit {'1' * 40}"), "submodule"),
        (adding(".gitmodules"), "submodule"),
        (b"".join(adding(f"f{n}") for n in range(501)), "501 files; the limit is 500"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_patch_is_refused_with_its_cause(mirror, patch, cause):
    with pytest.raises(ChangeError, match=cause):
        apply_patch(mirror, mirror.fetch(), patch)


def test_an_existing_symlink_cannot_be_pointed_elsewhere(source, mirror):
    source.commit({"link": Path("calculator.py")})

    with pytest.raises(ChangeError, match="link is a symlink"):
        apply_patch(mirror, mirror.fetch(), source.diff({"link": Path("pyproject.toml")}))


def test_a_patch_past_the_limit_is_refused_unread(mirror):
    with pytest.raises(LimitError, match="the limit is 1,048,576"):
        apply_patch(mirror, "no base is needed", b"x" * (MAX_PATCH_BYTES + 1))


def test_attributes_cannot_hide_a_change_from_the_diff(source, mirror):
    base = mirror.fetch()
    tree = apply_patch(
        mirror, base, source.diff(CARELESS_DIVIDE) + adding(".gitattributes", line="* -diff")
    )

    assert b"+    return a / b" in mirror.diff(base, tree)


def test_a_change_is_replayed_on_a_moved_base_unless_they_conflict(source, mirror):
    base = mirror.fetch()
    tree = apply_patch(mirror, base, source.diff(CAREFUL_DIVIDE))
    source.commit({"README.md": "Moved on.\n"})

    moved = replay(mirror, tree=tree, old_base=base, new_base=mirror.fetch())

    assert moved == tree_after(source, CAREFUL_DIVIDE)
    with pytest.raises(ChangeError, match="conflicts with the new base"):
        replay(mirror, tree=tree, old_base=base, new_base=mirror.fetch())


def test_a_patch_whose_blank_last_lines_were_trimmed_applies(source, mirror):
    source.commit({"notes.txt": "one\n\ntwo\nthree\n\n\nfour\n"})
    edits = {"notes.txt": "one\n\n2\nthree\n\n\nfour\n"}
    trimmed = b"\n".join(line.rstrip() for line in source.diff(edits).split(b"\n")).strip()

    assert apply_patch(mirror, mirror.fetch(), trimmed) == tree_after(source, edits)


def test_a_patch_that_was_cut_short_is_refused(source, mirror):
    cut = source.diff(CAREFUL_DIVIDE).rsplit(b"\n", 2)[0]

    with pytest.raises(ChangeError, match="cut short"):
        apply_patch(mirror, mirror.fetch(), cut)


def test_a_binary_file_without_its_content_is_named(source, mirror):
    base = mirror.fetch()
    source.commit({"logo.png": bytes(range(256))})

    with pytest.raises(ChangeError, match=r"logo\.png is binary.*git diff --binary"):
        apply_patch(mirror, base, source.run("show").stdout)


def test_colours_are_taken_off_unless_a_file_has_its_own(source, mirror):
    base = mirror.fetch()
    tree = tree_after(source, CAREFUL_DIVIDE)
    assert apply_patch(mirror, base, source.run("show", "--color=always").stdout) == tree

    base = mirror.fetch()
    source.commit({"banner.txt": "\x1b[31mred\x1b[m\n"})
    with pytest.raises(ChangeError, match="git diff --no-color"):
        apply_patch(mirror, base, source.run("show", "--color=always").stdout)
