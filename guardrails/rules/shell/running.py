"""Follow one simple command through its wrappers, and note what it does to later ones."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from guardrails.rules.shell import programs
from guardrails.rules.shell.arguments import Arguments, program_name, sort_arguments
from guardrails.rules.shell.command import Command
from guardrails.rules.shell.files import touched
from guardrails.rules.shell.state import Content, Disk, Scope
from guardrails.rules.shell.tree import Budget
from guardrails.rules.shell.words import UNKNOWN, known
from guardrails.rules.shell.wrappers import Wrapped, unwrap
from guardrails.rules.workspace import Use, is_stream

MOST_COMMANDS = 200
DEEPEST = 24
GLOB = re.compile(r"[*?]|\[.*\]")
UNKNOWN_PROGRAM = "its program is known only when it runs"
# Bash runs the substitution in `a[$(...)]` whenever it takes that text for a variable's name.
_SUBSCRIPT_RUNS = re.compile(r"\w\[[^\]]{0,200}(\$\(|`)")
_TAKES_NAMES = {"", "test", "[", "[[", "((", *programs.SETS_VARIABLES, *programs.DECLARES}


@dataclass(frozen=True)
class Call:
    span: tuple[int, int]
    words: list[str]
    env: list[str] = field(default_factory=list)
    files: list[tuple[Use, str]] = field(default_factory=list)  # by redirection
    stdin: Content | None = None
    fed_by: frozenset[str] = frozenset()  # the programs whose output is in its words
    is_pattern: bool = True  # False where the program's name is known to have been quoted
    depth: int = 0


class Runner:
    def __init__(self, read_script: Callable[[str, Call, Scope], Content]) -> None:
        self.commands: dict[Command, None] = {}  # a set that keeps its order
        self.budget = Budget()
        self.disk = Disk()
        self._read_script = read_script

    def add(self, command: Command) -> None:
        self.commands[command] = None
        if len(self.commands) > MOST_COMMANDS:
            self.budget.exhaust()
        size = sum(map(len, command.words)) + len(command.input)
        self.budget.spend(10 + len(command.files) + size // 64)

    def run(self, call: Call, scope: Scope) -> Content:
        if call.depth > DEEPEST:
            self.budget.exhaust()
        self.budget.spend()
        program = program_name(call.words[0]) if call.words else ""
        if why := _why_unreadable(program, call):
            self.add(Command(call.span, unreadable=why))
            return Content()
        stdin = call.stdin or Content("")
        wrapped = unwrap(call.words, stdin.text) if program else Wrapped([])
        given = sort_arguments(program, wrapped.own[1:])
        named = touched(program, wrapped.own[1:], given)
        files = [(use, path) for use, name in call.files + named for path in scope.paths(name)]
        files = [each for each in dict.fromkeys(files) if not is_stream(each[1])]
        stored = [self.disk.read(path) for use, path in files if use is Use.READ]
        sources = [stdin, *filter(None, stored)]
        text = "".join(source.text for source in sources)
        fed_by = call.fed_by.union(*(source.makers for source in sources))
        wraps = bool(wrapped.commands or wrapped.scripts)
        code = None if wraps else self._code(program, call, given, scope)
        is_script = bool(code and self._is_script(program, code))
        self.add(
            Command(
                call.span,
                tuple(wrapped.own),
                env=tuple(call.env + wrapped.env),
                files=tuple(files),
                input=code.text if code and known(code.text) else text,
                fed_by=fed_by,
                code_from=code.makers if code else frozenset(),
                wraps=wraps or (is_script and program in programs.SHELLS),
            )
        )
        if code and is_script:
            wrapped.scripts.append(code.text)
        made = self._run_wrapped(program, wrapped, replace(call, fed_by=fed_by), scope)
        _change_scope(program, call, given, scope)
        if program == "cat" and None in stored:
            text += UNKNOWN
        printed = programs.printed(program, call.words, given, text, scope.variables["PWD"])
        output = Content(printed, fed_by | made | {program})
        self._write(program, call, named, output, scope)
        return Content(makers=output.makers) if call.files and not known(printed) else output

    def _code(self, program: str, call: Call, given: Arguments, scope: Scope) -> Content | None:
        """The code that it runs, unless that is a file which was there before."""
        code = programs.code_of(program, call.words, given) if program else None
        if code is None:
            return None
        if code.text is not None:
            return Content(code.text, frozenset() if known(code.text) else call.fed_by)
        if code.file is None:
            return call.stdin
        if code.file.startswith(f"{UNKNOWN}<("):
            return Content(UNKNOWN, call.fed_by)
        stored = next(filter(None, map(self.disk.read, scope.paths(code.file))), None)
        # A script that this command copied or built is as opaque as one that was there before.
        return stored if not stored or known(stored.text) else replace(stored, text="")

    def _is_script(self, program: str, code: Content) -> bool:
        if program in programs.INTERPRETERS or not code.text:
            return False
        return program in programs.SHELLS or programs.is_shell_script(code.text)

    def _run_wrapped(
        self, program: str, wrapped: Wrapped, call: Call, scope: Scope
    ) -> frozenset[str]:
        if not (wrapped.commands or wrapped.scripts):
            return frozenset()
        in_this_shell = program in {"eval", "source", ".", "command", "builtin", "time"}
        inner = scope if in_this_shell else scope.copy()
        inner.move_to(wrapped.folder)
        call = replace(call, env=[], files=[], is_pattern=True, depth=call.depth + 1)
        outputs = [self.run(replace(call, words=words), inner) for words in wrapped.commands]
        for script in wrapped.scripts:
            if not in_this_shell:  # which variables reach a new shell depends on their export
                inner.merge([Scope(inner.folders)])
                inner.move_to(".")
            if known(script):
                stdin = None if call.stdin and call.stdin.text == script else call.stdin
                outputs.append(self._read_script(script, replace(call, stdin=stdin), inner))
            else:
                why = "it gives a shell a text that is known only when it runs"
                self.add(Command(call.span, unreadable=why))
        return frozenset().union(*(output.makers for output in outputs))

    def _write(
        self, program: str, call: Call, named: list[tuple[Use, str]], output: Content, scope: Scope
    ) -> None:
        for use, name in call.files + named:
            if use is Use.WRITE and program not in {"chmod", "chown", "mkdir", "touch"}:
                for path in scope.paths(name):
                    self.budget.spend(len(output.text) // 64)
                    self.disk.write(path, output)


def _why_unreadable(program: str, call: Call) -> str:
    if program in _TAKES_NAMES and any(map(_SUBSCRIPT_RUNS.search, call.words + call.env)):
        return "it has a substitution in an array's index"
    if call.words and (
        not known(call.words[0]) or (call.is_pattern and GLOB.search(call.words[0]))
    ):
        return UNKNOWN_PROGRAM
    if call.words and call.words[0] in programs.RESERVED:
        return "it uses syntax that the parser may misread"
    return ""


def _change_scope(program: str, call: Call, given: Arguments, scope: Scope) -> None:
    if program in {"cd", "pushd", "popd"}:
        folder = next(iter(given.operands), "~" if program == "cd" else "-")
        lost = folder == "-" or "CDPATH" in scope.variables or any("CDPATH" in e for e in call.env)
        scope.move_to(f"{UNKNOWN}$OLDPWD" if lost else folder)
    elif program in programs.SETS_VARIABLES and (program != "printf" or given.has("-v")):
        names = re.findall(r"[A-Za-z_]\w*", " ".join(call.words[1:]))
        scope.variables |= dict.fromkeys(names, UNKNOWN)
    elif program in programs.DECLARES or not program:
        for assignment in call.env + given.operands:
            name, equals, value = assignment.partition("=")
            if equals:
                plain = re.fullmatch(r"\w+", name) and not given.flags
                name = re.split(r"\W", name.lstrip(UNKNOWN))[0]
                scope.variables[name] = value if plain else UNKNOWN
                scope.makers[name] = call.fed_by
