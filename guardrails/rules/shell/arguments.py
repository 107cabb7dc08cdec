"""A program's arguments, sorted into options and operands."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

_CLUSTER = "-n --namespace --context --kube-context --kubeconfig --cluster -s --server -o -l -c"
_CONTAINERS = "-H --host -c --context --config --file -p --project-name --profile --env-file"
_PACKAGES = "--prefix -C --cwd --dir -w --workspace --filter --registry"
_SEARCH = "-e --regexp -f --file -m -A -B -C --include --exclude --exclude-dir"
_REMOTE = "-i -p -P -o -F -J -l -L -R -D -S -b -c -e"
# The options that take the next argument as their value, where a rule could mistake that value
# for a subcommand or a file.
VALUED = {
    program: frozenset(options.split())
    for programs, options in {
        "git": "-C -c --git-dir --work-tree --namespace -m --message --author -S -G --grep",
        "gh": "-R --repo -t --title -b --body",
        "kubectl oc helm": _CLUSTER,
        "docker podman docker-compose": _CONTAINERS,
        "aws": "--profile --region --endpoint-url --output --query",
        "gcloud": "--project --account --configuration --format --filter",
        "npm pnpm yarn bun": _PACKAGES,
        "make": "-C -f -I -o -W",
        "grep egrep fgrep zgrep": _SEARCH,
        "rg": f"{_SEARCH} -g --glob -t --type -T -r",
        "sed": "-e --expression -f --file",
        "awk gawk mawk": "-F -v -f",
        "perl": "-e -E -M -I",
        "ruby": "-e -r -I",
        "python": "-c -m -W -X",
        "node": "-e --eval -p --print -r --require",
        "php": "-r -d",
        "sh bash zsh dash ksh ash fish csh tcsh": "-o -O --rcfile --init-file",
        "cp mv ln": "-t --target-directory -S",
        "install": "-t --target-directory -m -o -g",
        "mkdir": "-m",
        "touch": "-d -t -r",
        "truncate": "-s -r",
        "shred": "-n -s",
        "sort": "-o --output -k -t",
        "time": "-o --output -f",
        "uniq": "-f -s -w",
        "xxd": "-l -s -c -g",
        "tree": "-o -I -P -L",
        "tar": "-C --directory -f --file --exclude",
        "unzip": "-d -x -P",
        "curl": "-o --output --output-dir -X --request -H --header -d --data -F -T -u -A -e -m -w",
        "wget": "-O --output-document -P --directory-prefix -o -U -t -T",
        "rsync": "-e --exclude --include",
        "ssh scp sftp": _REMOTE,
    }.items()
    for program in programs.split()
}


@dataclass
class Arguments:
    flags: list[str] = field(default_factory=list)  # `-rf` is here as `-rf`, `-r` and `-f`
    operands: list[str] = field(default_factory=list)
    values: list[tuple[str, str]] = field(default_factory=list)

    def has(self, *flags: str) -> bool:
        return any(flag in self.flags for flag in flags)

    def values_of(self, *flags: str) -> list[str]:
        return [value for flag, value in self.values if flag in flags]


def program_name(word: str) -> str:
    """`/usr/bin/python3.12` is `python`. Case is dropped, because macOS finds `RM` too."""
    name = word.rpartition("/")[2].lower()
    name = re.sub(r"(?<=.)@[^@]*$|\.exe$", "", name)
    return re.sub(r"^(python|pip|perl|ruby|php|node)(js|[\d.]+)$", r"\1", name)


def sort_arguments(program: str, words: Sequence[str]) -> Arguments:
    found, rest = Arguments(), list(reversed(words))
    valued = VALUED.get(program, frozenset())
    while rest:
        word = rest.pop()
        if word == "--":
            found.flags.append(word)
            found.operands += reversed(rest)
            break
        if is_option(word):
            take_option(word, rest, valued, found)
        else:
            found.operands.append(word)
    return found


def is_option(word: str) -> bool:
    return word.startswith("-") and word != "-"


def take_option(word: str, rest: list[str], valued: frozenset[str], found: Arguments) -> None:
    """Note one option. If it takes the next word, pop that from `rest`, which is reversed."""
    flag, equals, value = word.partition("=")
    found.flags.append(flag)
    if not word.startswith("--"):
        for at, letter in enumerate(flag[1:32], start=2):
            found.flags += [f"-{letter}"] if len(flag) > 2 else []
            if f"-{letter}" in valued:
                flag, value = f"-{letter}", word[at:]
                equals = value
                break
    if equals:
        found.values.append((flag, value))
    elif flag in valued and rest:
        found.values.append((flag, rest.pop()))
