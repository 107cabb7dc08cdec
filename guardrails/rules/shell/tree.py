"""Parse with tree-sitter's Bash grammar, and refuse a tree that may differ from Bash's reading.

The grammar is made for editors, so it passes over some text and misreads some more, with no
error. Each check here compares the tree with the text, and rules out one kind of misreading.
"""

import functools
import re
from itertools import pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

DEEPEST_TREE = 250
CHUNK = 128  # bytes that the parser is handed at a time
MOST_BARS = 1500  # to recover from an error in a pipeline takes the parser quadratic time
MOST_WORK = 10_000  # chunks, nodes and words, for a command and every script inside it

SUBSTITUTIONS = {"command_substitution", "process_substitution"}
# Only the substitutions inside these are read. Their own value is unknown.
EXPRESSIONS = {
    "expansion", "arithmetic_expansion", "subscript", "binary_expression", "unary_expression",
    "ternary_expression", "postfix_expression", "parenthesized_expression", "array", "regex",
    "extglob_pattern",
}  # fmt: skip
ONE_LINE = {
    "command", "declaration_command", "unset_command", "variable_assignments", "negated_command",
    "redirected_statement", "file_redirect", "herestring_redirect",
}  # fmt: skip
ONE_WORD = {"concatenation", "variable_assignment", "command_name", "brace_expression"}
BLOCKS = {
    "program", "list", "pipeline", "subshell", "compound_statement", "if_statement", "elif_clause",
    "else_clause", "case_statement", "case_item", "for_statement", "c_style_for_statement",
    "while_statement", "do_group", "function_definition", "test_command", *SUBSTITUTIONS,
}  # fmt: skip
LEAVES = {
    "word": rb"""(?:[^\s'"`$;&|<>()\\]|\\[^\n]|\$(?![\w{(\['"@*#?!$-]))+""",
    "number": rb"[-\w#]+",
    "raw_string": rb"'[^']*'",
    "ansi_c_string": rb"\$'(?:[^'\\]|\\.)*'",
    "simple_expansion": rb"\$(?:\w+|[@*#?!$-])",
    "variable_name": rb"\w+",
    "file_descriptor": rb"\d+",
    "test_operator": rb"-\w+",
    "comment": rb"#[^\n]*",
}
IN_QUOTES = {"simple_expansion", "expansion", "arithmetic_expansion", "command_substitution"}

_BLANKS = rb"(?:[ \t]|\\\n)*"
_GAPS = {
    **dict.fromkeys(BLOCKS, rb"(?:[ \t\n]|\\\n)*"),
    **dict.fromkeys(ONE_LINE, _BLANKS),
    **dict.fromkeys(ONE_WORD, rb""),
    # The grammar drops the dash in `python - <<EOF`, which changes nothing that rules see.
    "redirected_statement": _BLANKS + rb"(?:- +)?",
}
_RUNS_SOMETHING = re.compile(rb"`|\$\((?!\()|\$\[|\$\{[\s|]|@P\}")


class UnreadableError(Exception):
    """Its text completes the sentence "The command cannot be judged, because ..."."""


class Budget:
    """Counts work rather than time, so that a command gets the same answer on any machine."""

    def __init__(self) -> None:
        self.left = MOST_WORK

    def spend(self, work: int = 1) -> None:
        self.left -= work
        if self.left < 0:
            raise UnreadableError("it is too long or too deeply nested")

    def exhaust(self) -> None:
        """Give up on the whole command, because it has passed some other limit."""
        self.spend(MOST_WORK + 1)


class Tree:
    def __init__(self, script: str, budget: Budget) -> None:
        # A last line with no end trips the grammar where it does not trip Bash.
        self.source = script.encode() + b"\n"
        self._budget = budget
        if script.count("|") > MOST_BARS:
            budget.exhaust()
        budget.spend()
        try:
            self._parse()
        except UnreadableError:
            if not (last_line := _missing_last_line(self.source)):
                raise
            self.source += last_line + b"\n"
            self._parse()

    def _parse(self) -> None:
        self.root = Parser(_bash()).parse(self._read).root_node
        self._budget.spend(0)  # raises if `_read` ran out and cut the text short
        if self.root.has_error:
            raise UnreadableError("it does not parse as Bash")
        self._require(_GAPS["program"], 0, self.root.start_byte)
        self._require(_GAPS["program"], self.root.end_byte, len(self.source))
        self._check(self.root, 0)

    def text(self, node: Node) -> str:
        return self.between(node.start_byte, node.end_byte)

    def between(self, start: int, end: int) -> str:
        return self.source[start:end].decode()

    def substitutions(self, node: Node) -> list[Node]:
        """The outermost substitutions at or below this node."""
        if node.type in SUBSTITUTIONS:
            return [node]
        return [found for child in node.children for found in self.substitutions(child)]

    def heredoc(self, redirect: Node) -> tuple[int, int, bool]:
        """Where the body starts and ends by Bash's own rule, and whether it is expanded."""
        parts = {child.type: child for child in redirect.children}
        header = [child for child in redirect.children if child.type not in _HEREDOC_TAIL]
        written = self.source[parts["heredoc_start"].start_byte : parts["heredoc_start"].end_byte]
        quoted = re.fullmatch(rb"""(['"])([^'"\\\n]+)\1|\\?([\w.-]+)""", written)
        if not quoted:
            raise self._misread(redirect.start_byte)
        for before, after in pairwise(header):
            self._require(_BLANKS, before.end_byte, after.start_byte)
        start = self.source.find(b"\n", header[-1].end_byte) + 1
        self._require(rb"[ \t]*\n", header[-1].end_byte, start)
        self._require(rb"(?:[^\n\\]|\\.)*", redirect.start_byte, header[-1].end_byte)
        tabs = rb"\t*" if "<<-" in parts else b""
        last_line = re.compile(b"^%s%s$" % (tabs, re.escape(quoted[2] or quoted[3])), re.MULTILINE)
        end = last_line.search(self.source, start)
        expanded = written == quoted[3]
        if not end or end.end() != redirect.end_byte:
            raise self._misread(redirect.start_byte)
        # In an expanded body, Bash joins lines before it looks for the last one.
        joined = self.source[start : end.end()].replace(b"\\\n", b"")
        if expanded and not ((first := last_line.search(joined)) and first.end() == len(joined)):
            raise self._misread(redirect.start_byte)
        return start, end.start(), expanded

    def _read(self, offset: int, _point: object) -> bytes:
        # Some input makes the parser read the same text over and over. An early end stops it.
        self._budget.left -= 1
        return self.source[offset : offset + CHUNK] if self._budget.left >= 0 else b""

    def _check(self, node: Node, depth: int) -> None:
        if depth > DEEPEST_TREE:
            self._budget.exhaust()
        self._budget.spend()
        kind, start, end = node.type, node.start_byte, node.end_byte
        inside = node.named_children
        if kind in _GAPS:
            self._check_gaps(node)
        elif kind in LEAVES:
            self._require(LEAVES[kind], start, end)
            if kind == "comment" and start:
                self._require(rb"[ \t\n;]", start - 1, start)
                self._require(rb"(?!\\).*", max(start - 2, 0), start)
            inside = []
        elif kind == "string":
            inside = [child for child in inside if child.type in IN_QUOTES]
            self._require(rb'"(?:[^"\\]|\\.)*"', start, end, without=inside)
            self._require_inert(start, end, inside)
        elif kind == "heredoc_redirect":
            inside = self._check_heredoc(node)
        elif kind in EXPRESSIONS:
            self._budget.spend(node.descendant_count)
            if node.descendant_count > DEEPEST_TREE:
                raise self._misread(start)
            inside = self.substitutions(node)
            self._require_inert(start, end, inside)
            self._require(rb"(?!.*[<>]\().*", start, end, without=inside)
        else:
            raise self._misread(start)
        for child in inside:
            self._check(child, depth + 1)

    def _check_gaps(self, node: Node) -> None:
        start, end = node.start_byte, node.end_byte
        edges = [start, *(at for each in node.children for at in each.byte_range), end]
        for gap_start, gap_end in zip(edges[::2], edges[1::2], strict=True):
            if gap_start != gap_end:
                self._require(_GAPS[node.type], gap_start, gap_end)
        for child in node.children if node.type in ONE_LINE else []:
            if child.type == "regex":  # the grammar reads on past `=~`, even outside `[[`
                self._require(LEAVES["word"], *child.byte_range)
        first = node.children[0].type if node.children else ""
        if first == "[":  # an ordinary command to Bash, so these end it or redirect it
            plain = rb"""(?:[^<>|&;\n\\'"]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")*"""
            self._require(plain, start, end, without=self.substitutions(node))
        elif first == "`":  # Bash takes out backslashes before it parses what is inside
            self._require(rb"`(?:[^`\\#]|\\[^`$\\\"])*`", start, end)
        elif first == "$`" or any(child.type == "``" for child in node.children):
            raise self._misread(start)

    def _check_heredoc(self, node: Node) -> list[Node]:
        start, end, expanded = self.heredoc(node)
        inside = [
            child
            for child in node.named_children
            if child.type not in {"heredoc_start", *_HEREDOC_TAIL}
        ]
        if expanded:
            run = self.heredoc_substitutions(node)
            self._require_inert(start, end, run)
            inside += run
        return inside

    def heredoc_substitutions(self, redirect: Node) -> list[Node]:
        bodies = [child for child in redirect.children if child.type == "heredoc_body"]
        self._budget.spend(sum(body.descendant_count for body in bodies))
        return [found for body in bodies for found in self.substitutions(body)]

    def _require_inert(self, start: int, end: int, without: list[Node]) -> None:
        text = re.sub(rb"(?s)\\.", _unescaped, self._outside(start, end, without))
        if _RUNS_SOMETHING.search(text):
            raise UnreadableError("it has a substitution in a place where the parser misses them")

    def _require(
        self, pattern: bytes, start: int, end: int, without: list[Node] | None = None
    ) -> None:
        if not re.fullmatch(pattern, self._outside(start, end, without or []), re.DOTALL):
            raise self._misread(start)

    def _outside(self, start: int, end: int, nodes: list[Node]) -> bytes:
        edges = [start, *(at for node in nodes for at in node.byte_range), end]
        return b"_".join(self.source[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))

    def _misread(self, at: int) -> UnreadableError:
        line = self.source.count(b"\n", 0, at) + 1
        return UnreadableError(f"its line {line} uses syntax that the parser may misread")


_HEREDOC_TAIL = {"heredoc_body", "heredoc_end"}


def _missing_last_line(source: bytes) -> bytes:
    """Bash lets the end of the text close a here-document, and the grammar does not."""
    lines = {line.lstrip(b"\t") for line in source.split(b"\n")}
    opened = re.findall(rb"""(?<!<)<<-? *['"]?([\w.-]+)""", source)
    return next((word for word in opened if word not in lines), b"")


def _unescaped(escape: re.Match[bytes]) -> bytes:
    """A backslash and a newline vanish, and may so join `$` to `(`. Any other escape is inert."""
    return b"" if escape[0] == b"\\\n" else b"_"


@functools.cache
def _bash() -> Language:
    return Language(tree_sitter_bash.language())
