"""Walk a command's syntax in the order in which Bash would run it."""

import re
from dataclasses import replace
from itertools import pairwise

from tree_sitter import Node

from guardrails.rules.shell.command import Command
from guardrails.rules.shell.running import DEEPEST, GLOB, UNKNOWN_PROGRAM, Call, Runner
from guardrails.rules.shell.state import Content, Scope
from guardrails.rules.shell.steps import NOT_WORDS, REDIRECTS, Step, pipelines
from guardrails.rules.shell.tree import BLOCKS, ONE_LINE, Tree, UnreadableError
from guardrails.rules.shell.words import MARKERS, UNKNOWN, Expander
from guardrails.rules.workspace import Use

LONGEST_COMMAND = 64 * 1024
MOST_LOOP_VALUES = 10
_SIMPLE = {"command", "declaration_command", "unset_command", "test_command"}
_ASSIGNMENTS = {"variable_assignment", "variable_assignments"}
_STATEMENTS = (BLOCKS | ONE_LINE | _ASSIGNMENTS) - {"command_substitution", "process_substitution"}
_LOOPS = {"for_statement", "c_style_for_statement", "while_statement"}


def simple_commands(command: str, cwd: str) -> list[Command]:
    """All that the command would run. A part that cannot be read is there too, and says why."""
    whole = (0, len(command))

    def read_script(script: str, call: Call, scope: Scope) -> Content:
        try:
            if MARKERS.search(script) or re.search("[\ud800-\udfff]", script):
                raise UnreadableError("it holds a control character")
            if len(script) > LONGEST_COMMAND:
                runner.budget.exhaust()
            offset = command.find(script, *call.span)
            return _Reader(Tree(script, runner.budget), runner, call, offset).read(scope)
        except UnreadableError as error:
            if call.depth and runner.budget.left < 0:
                raise
            runner.commands[Command(call.span, unreadable=str(error))] = None
            return Content()

    runner = Runner(read_script)
    scope = Scope(frozenset({f"{UNKNOWN}$PWD"}))
    scope.move_to(cwd if cwd.startswith("/") else ".")
    read_script(command, Call(whole, []), scope)
    return list(runner.commands) or [Command(whole)]


class _Reader:
    def __init__(self, tree: Tree, runner: Runner, outer: Call, offset: int) -> None:
        self._tree = tree
        self._runner = runner
        self._outer = outer
        self._offset = offset  # of this script in the whole command, or -1 if it is spelt otherwise
        self._depth = outer.depth

    def read(self, scope: Scope) -> Content:
        return self._block(self._tree.root, scope, self._outer.stdin)

    def _block(self, node: Node, scope: Scope, stdin: Content | None) -> Content:
        """The statements in a node, one after the other."""
        self._depth += 1
        if self._depth > DEEPEST:
            self._runner.budget.exhaust()
        self._runner.budget.spend()
        outputs, before = [], scope.copy()
        branches = node.type in {"if_statement", "elif_clause", "case_statement", "while_statement"}
        for child in node.named_children:
            if child.type in _STATEMENTS or child.type in REDIRECTS:
                in_background = child.next_sibling is not None and child.next_sibling.type == "&"
                if child.type in {"elif_clause", "else_clause", "case_item", "do_group"}:
                    scope.merge([before] if branches else [])
                outputs.append(
                    self._statement(child, scope.copy() if in_background else scope, stdin)
                )
                before.merge([scope] if branches else [])
            elif child.type != "comment":
                self._expander(scope, set()).value(child)
        scope.merge([before] if branches else [])
        self._depth -= 1
        makers = frozenset[str]().union(*(output.makers for output in outputs))
        return Content(outputs[0].text if len(outputs) == 1 else UNKNOWN, makers)

    def _statement(self, node: Node, scope: Scope, stdin: Content | None) -> Content:
        """A list of pipelines. It may stop after any of them."""
        ends: list[Scope] = []
        makers: frozenset[str] = frozenset()
        for steps in pipelines(node):
            if steps[0].operator == "||":
                scope.merge(ends)
            piped = stdin
            for step in steps:
                piped = output = self._step(step, scope.copy() if steps[1:] else scope, piped)
            makers |= output.makers
            ends.append(scope.copy())
        scope.merge(ends)
        return Content(output.text if len(ends) == 1 else UNKNOWN, makers)

    def _step(self, step: Step, scope: Scope, stdin: Content | None) -> Content:
        makers = set(self._outer.fed_by)
        expander = self._expander(scope, makers, stdin)
        call = Call(self._span(step), [], stdin=stdin, depth=self._depth)
        call, more_words = self._redirected(call, step.redirects, expander, makers)
        node = step.node
        if node and node.type not in _SIMPLE | _ASSIGNMENTS:
            start = scope.copy()
            output = self._compound(node, scope, call.stdin)
            if call.files:
                self._runner.run(replace(call, stdin=None, fed_by=output.makers), start)
            return output
        assignments, words = _parts(node)
        for subshell in [word for word in words if word.type == "subshell"]:  # as in `time (...)`
            self._block(subshell, scope.copy(), stdin)
            words.remove(subshell)
        call = replace(
            call,
            env=[expander.value(each) for each in assignments],
            words=expander.words(sorted(words + more_words, key=lambda word: word.start_byte)),
        )
        source = self._tree.between(step.start, step.end)
        makers.update(*(scope.makers.get(name, ()) for name in re.findall(r"\$\{?(\w+)", source)))
        name = "".join(map(self._tree.text, _first_word(words, self._tree)))
        if re.search(r"`|\$(?!'|\{?(HOME|PWD)\b|\(pwd\))", name):
            self._runner.add(Command(call.span, unreadable=UNKNOWN_PROGRAM))
        is_pattern = bool(GLOB.search(re.sub(r"""'[^']*'|"[^"]*"|\\.""", "", name)))
        call = replace(call, fed_by=frozenset(makers), is_pattern=is_pattern)
        return self._runner.run(call, scope)

    def _compound(self, node: Node, scope: Scope, stdin: Content | None) -> Content:
        if node.type == "subshell":
            return self._block(node, scope.copy(), stdin)
        if node.type == "function_definition":
            # It may be called from anywhere later on, with anything on its input.
            inside = Scope(scope.folders)
            moves = re.search(rb"\b(cd|pushd)\b", self._tree.source[node.end_byte :])
            inside.move_to(f"{UNKNOWN}$PWD" if moves else ".")
            before = inside.copy()
            self._block(node, inside, Content())
            scope.move_to("." if inside.folders == before.folders else f"{UNKNOWN}$PWD")
            changed = inside.variables.items() - before.variables.items()
            scope.variables |= {name: UNKNOWN for name, _ in changed}
            return Content("")
        if node.type in _LOOPS:
            return self._loop(node, scope, stdin)
        return replace(self._block(node, scope, stdin), text=UNKNOWN)

    def _loop(self, node: Node, scope: Scope, stdin: Content | None) -> Content:
        """Read the body for each value, and again if one round changes what the next sees."""
        variable, body = node.child_by_field_name("variable"), node
        bindings: list[dict[str, str]] = [{}]
        if variable:
            body = node.children_by_field_name("body")[0]
            values = self._expander(scope, set()).words(node.children_by_field_name("value"))
            values = values if 0 < len(values) <= MOST_LOOP_VALUES else [UNKNOWN]
            bindings = [{self._tree.text(variable): value} for value in values]
        makers: frozenset[str] = frozenset()
        while True:
            before = scope.copy()
            for binding in bindings:
                inside = before.copy()
                inside.variables |= binding
                makers |= self._block(body, inside, stdin).makers
                scope.merge([inside])
            known_before = {n: v for n, v in before.variables.items() if v != UNKNOWN}
            if scope.folders != before.folders:
                scope.move_to(f"{UNKNOWN}$PWD")
            if scope.folders == before.folders and known_before.items() <= scope.variables.items():
                return Content(makers=makers)

    def _redirected(
        self, call: Call, redirects: list[Node], expander: Expander, makers: set[str]
    ) -> tuple[Call, list[Node]]:
        """The call with its redirections, and the arguments that the grammar put among them."""
        stdin, files, more_words = call.stdin, [], []
        for redirect in redirects:
            operator = next(child.type for child in redirect.children if not child.is_named)
            targets = [child for child in redirect.named_children if child.type not in NOT_WORDS]
            if redirect.type == "heredoc_redirect":
                more_words += redirect.children_by_field_name("argument")
                stdin = Content(expander.heredoc(redirect), frozenset(makers))
                continue
            joined = 0 if operator.endswith("-") else 1
            while targets[joined:] and targets[joined].start_byte == targets[joined - 1].end_byte:
                joined += 1
            more_words += targets[joined:]
            if operator == "<<<":
                text = "".join(map(expander.value, targets[:joined]))
                stdin = Content(text + "\n", frozenset(makers))
                continue
            for name in expander.words(targets[:joined]):
                is_pipe = name.startswith((f"{UNKNOWN}<(", f"{UNKNOWN}>("))
                if not is_pipe and not (operator[-1] == "&" and re.fullmatch(r"\d*-?", name)):
                    files.append((Use.WRITE if ">" in operator else Use.READ, name))
                if operator == "<":
                    stdin = Content(makers=frozenset(makers))
        return replace(call, stdin=stdin, files=files), more_words

    def _expander(self, scope: Scope, makers: set[str], stdin: Content | None = None) -> Expander:
        def output_of(substitution: Node) -> str:
            written_to = substitution.children[0].type == ">("
            output = self._block(substitution, scope.copy(), Content() if written_to else stdin)
            makers.update(output.makers)
            return output.text

        return Expander(self._tree, self._runner.budget, scope.variables, output_of)

    def _span(self, step: Step) -> tuple[int, int]:
        if self._offset < 0:
            return self._outer.span
        start = self._offset + len(self._tree.between(0, step.start))
        return start, start + len(self._tree.between(step.start, step.end))


def _parts(node: Node | None) -> tuple[list[Node], list[Node]]:
    """A simple command's leading assignments, and its words."""
    if node is None:
        return [], []
    if node.type == "variable_assignment":
        return [node], []
    children = [each for each in node.children if each.type not in {"comment", *REDIRECTS}]
    if node.type == "declaration_command":
        return [], children
    assignments = [each for each in children if each.type == "variable_assignment"]
    return assignments, [each for each in children if each not in assignments]


def _first_word(nodes: list[Node], tree: Tree) -> list[Node]:
    """The grammar splits a word at a backslash and a newline, where Bash joins it."""
    for count, (before, after) in enumerate(pairwise(nodes), start=1):
        if tree.between(before.end_byte, after.start_byte).replace("\\\n", ""):
            return nodes[:count]
    return nodes
