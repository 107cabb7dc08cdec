"""The files that git ignores and the tests need, taken from the owner's checkout."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from guardrails.workshop.auditor.result import NotAuditedError
from guardrails.workshop.chronicle.git import GitError, git

SECRET = re.compile(
    r"(?i)\.env.*|.*\.env|\.(netrc|pgpass|pypirc|npmrc|htpasswd|aws|ssh|gnupg|git)|id_[a-z0-9]+"
    r"|.*\.(pem|key|p12|pfx|jks|keystore|tfvars|tfstate)|(.*[-_.])?(secret|credential)s?([-_.].*)?"
    r"|local_settings\.py|settings_local\.py"
)
BUILT = re.compile(r".*\.(mo|so|pyd)|_*(scm_)?version_*\.py|.*_pb2(_grpc)?\.py")
MOST_BYTES = 500 * 1024**2


def ignored_paths(checkout: Path | None) -> list[str]:
    """Give what git ignores there. A folder that is ignored whole ends with a slash."""
    if checkout is None or not (checkout / ".git").exists():
        return []
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    try:
        names = git("-c", f"safe.directory={checkout}", *listing, cwd=checkout)
    except GitError:
        # The tests will say what they miss.
        return []
    return [os.fsdecode(name) for name in names.split(b"\0") if name and b"__pycache__" not in name]


def generated_files(checkout: Path, base: Path, needs: Sequence[str]) -> list[str]:
    """Give the ignored files that a build made inside a package, and those that `needs` names."""
    ignored = ignored_paths(checkout)
    found = [
        path
        for entry in ignored
        if _is_in_a_package(base, entry) or entry.endswith((".mo", ".egg-info/"))
        for path in _files(checkout, entry)
        if ".egg-info/" in path or _is_built(checkout / path)
    ]
    # Without the list that `collectstatic` writes, Django renders no page with a static file.
    lists = (f"{entry}staticfiles.json" for entry in ignored if entry.endswith("/"))
    found += [path for name in lists for path in _files(checkout, name)]
    for need in needs:
        if not (checkout / need).exists():
            raise NotAuditedError(
                f".hydra.toml says that the tests need `{need}`, and {checkout} has none. Build it"
                " there, as the project's set-up does.",
                code="base_untestable",
            )
        # What is not ignored may be another branch's version of a file.
        found += [
            path
            for path in _files(checkout, need)
            if any(path == e or (e.endswith("/") and path.startswith(e)) for e in ignored)
        ]
    if sum((checkout / path).stat().st_size for path in found) > MOST_BYTES:
        raise NotAuditedError(
            f"The ignored files that the tests need hold over {MOST_BYTES:,} bytes, too many to"
            " copy for each run. Name less under `needs` in .hydra.toml."
        )
    return sorted(set(found))


def is_secret(path: str) -> bool:
    return any(SECRET.fullmatch(part) for part in path.split("/"))


def _is_in_a_package(base: Path, entry: str) -> bool:
    folders = PurePosixPath(entry).parents[:-1]
    beside_source = not entry.endswith("/") and any((base / entry).parent.glob("*.py"))
    return beside_source or any((base / folder / "__init__.py").is_file() for folder in folders)


def _files(checkout: Path, entry: str) -> Iterator[str]:
    """Yield the files at or below a path, but no secret, and none by way of a link."""
    place = checkout / entry
    for file in sorted(place.rglob("*")) if place.is_dir() else [place]:
        path = file.relative_to(checkout).as_posix()
        if file.is_file() and file.resolve() == checkout / path and not is_secret(path):
            yield path


def _is_built(file: Path) -> bool:
    """Tell a build's output from what a person wrote and hid, such as settings with a password."""
    if BUILT.fullmatch(file.name):
        return True
    if file.suffix != ".py" or re.search(r"settings|config", file.as_posix().rpartition("/")[2]):
        return False
    with file.open("rb") as content:
        start = content.read(400).lower()
    return not start.strip() or bool(re.search(rb"(#|\"\"\").*(generated|do not edit)", start))
