"""Finds the files that a repository keeps in Git LFS. Git itself holds only pointers to them."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from guardrails.workshop.chronicle.git import git, hash_function


def in_lfs(mirror: Path, tree: str, paths: Iterable[str]) -> list[str]:
    """Those of some paths that the `.gitattributes` files of a mirror's tree give to LFS."""
    # Asked in an empty repository, because the mirror's own attributes outrank the tree's.
    with tempfile.TemporaryDirectory(prefix="hydra-lfs-") as name:
        folder, env = Path(name), {"GIT_OBJECT_DIRECTORY": str(mirror / "objects")}
        git("init", "-q", "--template=", f"--object-format={hash_function(tree)}", cwd=folder)
        git("read-tree", tree, cwd=folder, env=env)
        asked = b"".join(os.fsencode(path) + b"\0" for path in paths)
        check = ("check-attr", "--cached", "-z", "--stdin", "filter")
        fields = git(*check, cwd=folder, stdin=asked, env=env).split(b"\0")
    filters = zip(fields[:-1:3], fields[2::3], strict=True)
    return [os.fsdecode(path) for path, name in filters if name == b"lfs"]
