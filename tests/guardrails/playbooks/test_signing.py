from io import StringIO

import pytest
from django.core.management import call_command

from guardrails.playbooks import signing
from guardrails.refusals import InvalidError
from hydra_console.cli import store


@pytest.fixture(autouse=True)
def _the_test_database_is_the_console(monkeypatch):
    monkeypatch.setattr(store, "exists", lambda: True)


def command(*arguments):
    """What a command prints, and its exit code."""
    printed = StringIO()
    try:
        call_command(*arguments, stdout=printed)
    except SystemExit as exit:
        return printed.getvalue(), exit.code
    return printed.getvalue(), 0


def test_git_verifies_commits_from_before_and_after_a_new_key(loop, tmp_path):
    before = loop.register().start(loop.careful)
    command("commits", "new-key")
    after = loop.start(loop.careful)

    (signers := tmp_path / "signers").write_text(command("allowed_signers")[0])

    assert len(signers.read_text().splitlines()) == 2
    for run in (before, after):
        trusting = f"gpg.ssh.allowedSignersFile={signers}"
        assert loop.repository.run("-c", trusting, "verify-commit", run["commit"]).returncode == 0


def test_a_range_check_names_each_commit_that_was_not_sealed(loop):
    repository, branch = loop.repository, loop.register().start(loop.careful)["branch"]
    verify = ("commits", "verify", repository.path, f"main..{branch}")
    assert command(*verify) == ("1 of 1 signed and audited.\n", 0)

    repository.git("switch", "-q", branch)
    by_hand = repository.commit({"by-hand.txt": "x"})
    with_key = ("-c", "gpg.format=ssh", "-c", f"user.signingKey={signing.commit_key().path}")
    repository.git(*with_key, "commit", "-S", "--allow-empty", "-m", "Signed, but never audited")
    printed, code = command(*verify)

    assert code == 1
    assert printed.splitlines() == [
        f"{by_hand} 'A change by the owner': no valid signature, no passed audit in the ledger",
        f"{repository.git('rev-parse', 'HEAD')} 'Signed, but never audited':"
        " no passed audit in the ledger",
        "1 of 3 signed and audited.",
    ]


def test_a_range_that_does_not_exist_is_never_a_pass(loop):
    with pytest.raises(InvalidError, match=r"Could not list main\.\.nowhere"):
        list(signing.check_commits(loop.repository.path, "main..nowhere"))


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_a_merge_or_squash_passes_only_with_a_seals_tree_on_its_base(loop, how):
    repository, run = loop.repository, loop.register().start(loop.careful)

    def merged(*, before=(), more=None):
        repository.git("reset", "-q", "--hard", run["base"])
        for files in before:
            repository.commit(files)
        repository.git("merge", "-q", how, "--no-commit", run["branch"])
        commit = repository.commit(more or {})
        checked = signing.check_commits(repository.path, f"{run['base']}..HEAD")
        return next(each for each in checked if each.commit == commit)

    assert (merged().fault, merged().same_as) == ("", run["commit"])
    printed, code = command("commits", "verify", repository.path, f"{run['base']}..HEAD")
    assert (code, f"of the sealed {run['commit'][:10]}" in printed) == (0, True)
    assert merged(more={"slipped-in.txt": "x"}).fault
    assert merged(before=[{"gone.txt": "x"}, {"gone.txt": None}]).fault


def test_the_committers_address_is_a_setting(loop, settings):
    settings.HYDRA_COMMITTER_EMAIL = "hydra@example.org"

    commit = loop.register().start(loop.careful)["commit"]

    assert loop.repository.git("show", "-s", "--format=%ce", commit) == "hydra@example.org"
    assert command("allowed_signers")[0].startswith("hydra@example.org ")
