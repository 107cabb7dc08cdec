"""Which files a command names, and what well-known programs do to them."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from guardrails.rules.shell.arguments import Arguments, is_option
from guardrails.rules.workspace import Use

_NAMES_NO_FILE = {"echo", "printf", "cd", "pushd", "export", "local", "declare", "for", "case"}
_PATTERN_FIRST = {"grep", "egrep", "fgrep", "zgrep", "rg", "ag", "sed", "awk", "gawk", "mawk", "jq"}
_WRITES_ALL = {
    "tee", "touch", "mkdir", "truncate", "rm", "rmdir", "unlink", "shred", "mkfifo", "sponge",
    "vi", "vim", "nano", "ed", "ex", "patch", "dos2unix", "setfacl",
}  # fmt: skip
_PACKS_IN_PLACE = {"gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz"}
_MODE_FIRST = {"chmod", "chown", "chgrp", "chattr"}
_COPIES = {"cp", "mv", "ln", "install", "rsync", "scp"}
_OUTPUT_OPTIONS = {
    "sort": ("-o", "--output"),
    "tree": ("-o",),
    "git": ("--output",),
    "time": ("-o", "--output"),
    "unzip": ("-d",),
    "curl": ("-o", "--output", "--output-dir"),
    "wget": ("-O", "--output-document", "-P", "--directory-prefix", "-o"),
}
_NOT_FILES = {"-m", "--message", "-e", "--regexp", "--exclude", "--exclude-dir", "-i", "--grep"}
_NARROWS = {"-name", "-iname", "-path", "-ipath", "-wholename"}


def touched(program: str, words: Sequence[str], given: Arguments) -> list[tuple[Use, str]]:
    """A name that the program is not known to change counts as read."""
    if program in _NAMES_NO_FILE:
        return []
    changed = [(Use.DELETE, name) for name in _deleted(program, words, given)]
    changed += [(Use.WRITE, name) for name in _written(program, given) if name not in {"", "-"}]
    done = {name for _, name in changed} - set(given.operands[:-1] if program == "mv" else ())
    return changed + [(Use.READ, name) for name in _named(program, given) if name not in done]


def found_by(words: Sequence[str]) -> list[str]:
    """Patterns for what `find` with these arguments finds."""
    words = [word for word in words if word not in {"-H", "-L", "-P"}]
    roots = list(takewhile(lambda word: not is_option(word) and word not in "(!", words)) or ["."]
    tests = [at for at, word in enumerate(words[:-1]) if word in _NARROWS]
    names = [words[at + 1].rstrip("/*").rpartition("/")[2] or "*" for at in tests]
    either = words.count("-o") + words.count("-or")
    negated = [at for at in tests if {"!", "-not"} & set(words[max(at - 2, 0) : at])]
    if len(tests) - len(negated) <= either or "-prune" in words[: tests[-1]]:
        names = ["empty"] if "-empty" in words and not either else ["*"]
    else:
        names = [name for at, name in zip(tests, names, strict=True) if at not in negated]
    return [f"{root}/**/{name}" for root in roots[:10] for name in names[:10]] + roots[10:]


def _deleted(program: str, words: Sequence[str], given: Arguments) -> list[str]:
    recursive = given.has("-r", "-R") or any(flag.startswith("--r") for flag in given.flags)
    if program in {"rimraf", "trash", "srm"} or (program == "rm" and recursive):
        return given.operands
    if program == "rm":  # `find -exec rm` reaches as far as `rm -r` does
        return [name for name in given.operands if "**" in name]
    if program == "git" and given.operands[:1] == ["rm"] and recursive:
        return [] if given.has("--cached") else given.operands[1:]
    if program == "find" and "-delete" in words:
        return found_by(words)
    if program == "rsync" and any(flag.startswith("--del") for flag in given.flags):
        return given.operands[-1:]
    return given.operands[:-1] if program == "mv" and not given.values else []


def _written(program: str, given: Arguments) -> list[str]:
    operands = given.operands
    if program in _WRITES_ALL or (program == "install" and given.has("-d")):
        return operands
    if program in _MODE_FIRST:
        return operands[1:] or operands
    if program in _COPIES:
        return _copies(program, given)
    if program in {"sed", "perl", "ruby", "yq"} and given.has("-i", "--in-place", "--inplace"):
        return operands if given.has("-e", "--expression", "-f") else operands[1:]
    if program in {"uniq", "xxd"}:
        return operands[1:]
    if program == "dd":
        return [word.removeprefix("of=") for word in operands if word.startswith("of=")]
    return given.values_of(*_OUTPUT_OPTIONS.get(program, ())) or _default_output(program, given)


def _copies(program: str, given: Arguments) -> list[str]:
    folders = given.values_of("-t", "--target-directory")
    sources = given.operands if folders else given.operands[:-1]
    if not sources:
        return []
    target = (folders or given.operands)[-1]
    # The target may be a folder, and then each source lands in it under its own name.
    inside = [f"{target}/{source.rstrip('/').rpartition('/')[2]}" for source in sources]
    return [target, *inside, *(sources if program == "mv" else [])]


def _default_output(program: str, given: Arguments) -> list[str]:
    operands = given.operands
    if program == "wget" or (program == "curl" and given.has("-O", "--remote-name")):
        return [url.partition("?")[0].rpartition("/")[2] for url in operands]
    if program == "git" and operands[:1] == ["clone"] and operands[1:]:
        name = operands[-1]
        return [name.rstrip("/").rpartition("/")[2].removesuffix(".git") if ":" in name else name]
    if program in _PACKS_IN_PLACE and not given.has("-c", "--stdout", "-l", "-t"):
        return operands
    if program == "zip":
        return operands[:1]
    if program == "tar":
        letters = operands[0] if operands and re.fullmatch("[a-zA-Z]{1,6}", operands[0]) else ""
        if given.has("-x", "--extract") or "x" in letters:
            return given.values_of("-C", "--directory") or ["."]
        if given.has("-c", "--create") or "c" in letters:
            return given.values_of("-f", "--file") or operands[1:2] * ("f" in letters)
    return ["."] if program == "unzip" and not given.has("-l") else []


def _named(program: str, given: Arguments) -> Iterator[str]:
    operands = given.operands
    if program == "make":
        yield "Makefile"
    if program == "git" and operands[:1] in (["show"], ["cat-file"]):  # as in `HEAD:FILE`
        operands = [word.rpartition(":")[2] for word in operands]
    if program in _PATTERN_FIRST and not given.has("-e", "--regexp", "-f", "--file", "--files"):
        operands = operands[1:]
    for word in [*operands, *(value for flag, value in given.values if flag not in _NOT_FILES)]:
        # As in `dd if=FILE`, `curl -F name=@FILE` and `file://FILE`.
        name = re.sub(r"^(?:[\w.-]+=)?(?:[@<]|fileb?://)?", "", word)
        if name and "://" not in name and (name[0] in "/~" or not re.search(r"\s", name)):
            yield name
