"""A real git repository for tests, and patches against it."""

import copy
import os
import subprocess
from pathlib import Path

CALCULATOR = {
    ".gitignore": "*.log\n",
    "calculator.py": (
        '"""Arithmetic."""\n\n\ndef add(a, b):\n    """Return the sum."""\n    return a + b\n'
    ),
    "tests/test_add.py": (
        "from calculator import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n"
    ),
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n',
}
CARELESS_DIVIDE = {
    "calculator.py": CALCULATOR["calculator.py"] + "\n\ndef divide(a, b):\n    return a / b\n"
}
CAREFUL_DIVIDE = {
    "calculator.py": CALCULATOR["calculator.py"]
    + '\n\ndef divide(a, b):\n    """Return the quotient."""\n    if b == 0:\n'
    '        raise ValueError("b must not be zero")\n    return a / b\n',
    "tests/test_divide.py": "import pytest\n\nfrom calculator import divide\n\n\n"
    "def test_divide():\n    assert divide(6, 3) == 2\n\n\n"
    "def test_zero():\n    with pytest.raises(ValueError):\n        divide(1, 0)\n",
}


class Repository:
    """Files are given as a mapping: text or bytes to write, a Path to link to, None to delete."""

    def __init__(self, path, files=CALCULATOR, object_format="sha1"):
        self.path = path
        path.mkdir(parents=True)
        self.git("init", "-q", "--initial-branch=main", f"--object-format={object_format}")
        self.commit(files)

    def clone(self, path, *options):
        self.git("config", "uploadpack.allowFilter", "true")
        self.git("clone", "-q", *options, self.path.as_uri(), path)
        clone = copy.copy(self)
        clone.path = path
        return clone

    def run(self, *arguments):
        return subprocess.run(
            ["git", "-c", "user.name=owner", "-c", "user.email=owner@example.com", *arguments],
            cwd=self.path,
            env={"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"},
            capture_output=True,
            check=False,
        )

    def git(self, *arguments):
        done = self.run(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().strip()

    def write(self, files):
        for name, content in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink(missing_ok=True)
            if isinstance(content, Path):
                file.symlink_to(content)
            elif content is not None:
                file.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.git("add", "--all")

    def commit(self, files):
        self.write(files)
        self.git("commit", "-qm", "A change by the owner")
        return self.git("rev-parse", "HEAD")

    def diff(self, files):
        """The bytes of the patch that would make these edits. The repository is left as it was."""
        self.write(files)
        patch = self.run("diff", "--cached", "--binary").stdout
        self.git("reset", "-q", "--hard")
        return patch

    def patch(self, files):
        return self.diff(files).decode()

    def branches(self):
        return self.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split()
