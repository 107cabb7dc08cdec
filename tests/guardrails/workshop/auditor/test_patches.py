"""What keeps a repository or a branch from being audited is found before any code runs."""

import pytest

from guardrails.refusals import InvalidError
from guardrails.workshop.auditor import NotAuditedError
from guardrails.workshop.auditor.patches import audit_branch, plain_root, written_base


def test_content_that_git_keeps_elsewhere_is_refused_until_the_base_says_it_is_not_needed(
    source, mirror
):
    source.commit({".gitattributes": "*.bin filter=lfs\n", "data/model.bin": "a pointer"})
    source.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},docs/theme.v2")
    source.git("commit", "-qm", "Add a submodule")
    (source.path / "docs/theme.v2").mkdir(parents=True)

    with pytest.raises(NotAuditedError) as refusal, written_base(mirror, mirror.fetch(), ""):
        pass
    line = str(refusal.value).partition(".hydra.toml: ")[2]
    assert line == 'unchecked = ["*.bin", "docs/theme.v2/"]'

    source.commit({".hydra.toml": line})
    with written_base(mirror, mirror.fetch(), "") as folder:
        assert (folder / "docs/theme.v2").is_dir()


def test_a_target_that_is_unknown_or_out_of_a_shallow_clones_reach_is_named(source, tmp_path):
    source.git("branch", "old")
    source.commit({"new.txt": "new"})
    clone = source.clone(tmp_path / "clone", "--depth=1", "--no-single-branch")

    with pytest.raises(InvalidError, match="no commit named --all"):
        audit_branch(None, clone.path, "--all")
    with pytest.raises(InvalidError, match="git fetch --unshallow"):
        audit_branch(None, clone.path, "origin/old")
    with pytest.raises(InvalidError, match="Could not read"):
        audit_branch(None, tmp_path, "main")


@pytest.mark.parametrize("root", ["/srv", "..", "a/../../b"])
def test_a_root_lies_inside_the_repository(root):
    with pytest.raises(InvalidError, match="inside the repository"):
        plain_root(root)
