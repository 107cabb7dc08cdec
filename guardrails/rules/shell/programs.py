"""What a few programs print, and where shells and interpreters find the code that they run."""

import re
from dataclasses import dataclass

from guardrails.rules.shell.arguments import Arguments
from guardrails.rules.shell.files import found_by
from guardrails.rules.shell.words import UNKNOWN, unescape

SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "csh", "tcsh", "source", "."}
INTERPRETERS = {"python", "node", "perl", "ruby", "php", "lua", "pwsh", "rscript", "osascript"}
SETS_VARIABLES = {"read", "readarray", "mapfile", "getopts", "unset", "let", "printf", "select"}
DECLARES = {"export", "declare", "local", "readonly", "typeset"}
# Where the grammar takes one of these for a program, it has misread the command.
RESERVED = {
    "{", "}", "!", "if", "then", "else", "elif", "fi", "for", "while", "until", "do", "done",
    "case", "esac", "function", "coproc", "select",
}  # fmt: skip
_INLINE = ("-c", "-e", "-E", "-r", "-p", "--eval")
_STDIN = {"-", "/dev/stdin", "/dev/fd/0"}


@dataclass(frozen=True)
class Code:
    """With neither a text nor a file, the code comes on standard input."""

    text: str | None = None
    file: str | None = None


def code_of(program: str, words: list[str], given: Arguments) -> Code | None:
    if program not in SHELLS | INTERPRETERS:
        return Code(file=words[0]) if "/" in words[0] else None
    if given.has("--version", "--help", "-m") and not given.operands:
        return None
    first = next(iter(given.operands), "-")
    before = words[1 : words.index(first, 1)] if first in words[1:] else words[1:]
    letters = "".join(word for word in before if re.fullmatch(r"-[a-zA-Z]+", word))
    if program in SHELLS and "c" in letters:
        return Code(text=first if given.operands else UNKNOWN)
    if program in INTERPRETERS and (texts := given.values_of(*_INLINE)):
        return Code(text="\n".join(texts))
    if first in _STDIN or (program in SHELLS and "s" in letters):
        return Code()
    return Code(file=first)


def is_shell_script(text: str) -> bool:
    return not text.startswith("#!") or bool(re.match(r"#!.*\b(ba|z|da|k)?sh\b", text))


def printed(program: str, words: list[str], given: Arguments, text: str, folder: str) -> str:
    """The program's output, given `text` to read."""
    match program:
        case "echo":
            options = re.match(r"(-[neE]+ )*", line := " ".join(words[1:]))
            line = line[options.end() :] if options else line
            return (unescape(line) if given.has("-e") else line) + "\n"
        case "printf" if words[1:] and not given.flags:
            return _formatted(words[1], words[2:])
        case "cat" | "tee" if program == "tee" or not given.flags:
            return text
        case "pwd":
            return folder
        case "mktemp" if not given.operands and set(given.flags) <= {"-d"}:
            return "/tmp/tmp.mktemp"
        case "find" if not any(re.match("-(exec|ok|printf|ls)", word) for word in words):
            return "\n".join(found_by(words[1:]))
    return UNKNOWN


def _formatted(template: str, values: list[str]) -> str:
    if "%" not in template:
        return unescape(template)
    if template in {"%s", "%s\\n", "%s\n"}:
        return "".join(value + unescape(template[2:]) for value in values)
    return UNKNOWN + " ".join([template, *values])
