"""The value of a word, as far as it can be known before the command runs."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from guardrails.rules.shell.tree import IN_QUOTES, SUBSTITUTIONS, Budget, Tree

# Stands before each part of a word whose value is known only when the command runs.
UNKNOWN = "\0"
# Stand for unquoted braces, commas and blanks until the word is split. No command holds them.
_OPEN, _COMMA, _CLOSE, _SPLIT = "\1\2\3\4"
MARKERS = re.compile("[\0-\4]")
_BRACES = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")
_MARK = str.maketrans("{,}", _OPEN + _COMMA + _CLOSE)
_UNMARK = str.maketrans(_OPEN + _COMMA + _CLOSE, "{,}")
_VARIABLE = r"\$(?P<name>[A-Za-z_]\w*|[\d@*#?!$-])|\$\{(?P<braced>\w+)\}"


def known(word: str) -> bool:
    return UNKNOWN not in word


def shown(word: str) -> str:
    return word.replace(UNKNOWN, "")


def unescape(text: str) -> str:
    """Read backslashes as `$'...'`, `printf` and `echo -e` do."""
    try:
        read = text.encode("latin-1", "backslashreplace")
        read = re.sub(rb"""(?s)\\(?:[\\'"abfnrtvxuU0-7]|(.))""", _keep_unknown_escape, read)
        return re.sub("[\0-\4\ud800-\udfff]", UNKNOWN, read.decode("unicode_escape"))
    except UnicodeDecodeError:
        return UNKNOWN + text


def _keep_unknown_escape(escape: re.Match[bytes]) -> bytes:
    return b"\\" + escape[0] if escape[1] else escape[0]


@dataclass(frozen=True)
class Expander:
    tree: Tree
    budget: Budget
    variables: Mapping[str, str]
    output_of: Callable[[Node], str]  # reads a substitution's commands, and gives what they print

    def words(self, nodes: Sequence[Node]) -> list[str]:
        """The arguments that these nodes become."""
        joined: list[str] = []
        for index, node in enumerate(nodes):
            gap = self.tree.between(nodes[index - 1].end_byte, node.start_byte) if index else " "
            if gap.replace("\\\n", ""):
                joined.append("")
            elif node.type == "string" and nodes[index - 1].type == "$":
                joined[-1] = joined[-1].removesuffix("$")
            joined[-1] += self._marked(node, quoted=False)
        found: list[str] = []
        for word in (each for whole in joined for each in self._alternatives(whole)):
            found += filter(None, word.split(_SPLIT)) if _SPLIT in word else [word]
        self.budget.spend(len(found))
        return found

    def value(self, node: Node) -> str:
        """One text, as an assignment or a here-string takes it."""
        return self._marked(node, quoted=True).translate(_UNMARK)

    def heredoc(self, redirect: Node) -> str:
        start, end, expanded = self.tree.heredoc(redirect)
        if not expanded:
            return self.tree.between(start, end)
        return self._in_quotes(start, end, self.tree.heredoc_substitutions(redirect), "$`\\")

    def _marked(self, node: Node, *, quoted: bool) -> str:
        text = self.tree.text(node)
        match node.type:
            case "concatenation" | "command_name" | "variable_assignment":
                quoted = quoted or node.type == "variable_assignment"
                parts = [self._marked(child, quoted=quoted) for child in node.children]
                for index, child in enumerate(node.children[1:]):
                    if child.type == "string" and node.children[index].type == "$":
                        parts[index] = ""
                return "".join(parts)
            case "raw_string":
                return text[1:-1]
            case "ansi_c_string":
                return unescape(text[2:-1])
            case "string":
                inside = [child for child in node.children if child.type in IN_QUOTES]
                return self._in_quotes(node.start_byte + 1, node.end_byte - 1, inside, '$`\\"')
            case "word" | "number" | "brace_expression" | "variable_name" | "test_operator":
                return re.sub(r"\\(.)|[{,}]", lambda at: at[1] or at[0].translate(_MARK), text)
        if not node.is_named:
            return text
        value = self._expanded(node)
        if quoted or not known(value):
            return value
        return UNKNOWN + text if "IFS" in self.variables else re.sub(r"\s+|^$", _SPLIT, value)

    def _expanded(self, node: Node) -> str:
        text = self.tree.text(node)
        if variable := re.fullmatch(_VARIABLE, text):
            return self._variable(variable)
        outputs = [self.output_of(each) for each in self.tree.substitutions(node)]
        if node.type in SUBSTITUTIONS and text[0] in "$`" and known(outputs[0]):
            return outputs[0].rstrip("\n")
        return UNKNOWN + text

    def _variable(self, found: re.Match[str]) -> str:
        value = self.variables.get(found["name"] or found["braced"], UNKNOWN)
        self.budget.spend(len(value) // 64)
        return UNKNOWN + found[0] if value == UNKNOWN else value

    def _in_quotes(self, start: int, end: int, inside: Sequence[Node], escapes: str) -> str:
        def replace(found: re.Match[str]) -> str:
            if found[0] == "${":
                return UNKNOWN + found[0]
            return self._variable(found) if found[0][0] == "$" else found[0][1:].strip("\n")

        special = re.compile(rf"\\[{re.escape(escapes)}\n]|{_VARIABLE}|\$\{{")
        parts = []
        for node in inside:
            parts.append(special.sub(replace, self.tree.between(start, node.start_byte)))
            parts.append(self._expanded(node))
            start = node.end_byte
        return "".join(parts) + special.sub(replace, self.tree.between(start, end))

    def _alternatives(self, word: str) -> list[str]:
        """Brace expansion. Of a range of numbers, the two ends stand for all."""
        waiting, done = [word], []
        while waiting:
            word = waiting.pop()
            if not (braces := _BRACES.search(word)):
                done.append(word.translate(_UNMARK))
                continue
            self.budget.spend(1 + len(word) // 64)
            choices = braces[1].split(_COMMA)
            if re.fullmatch(r"-?\d+\.\.-?\d+(\.\.-?\d+)?", braces[1]):
                choices = braces[1].split("..")[:2]
            elif re.fullmatch(r".\.\..(\.\.-?\d+)?", braces[1]):
                choices = [f"{UNKNOWN}{{{braces[1]}}}"]
            elif len(choices) == 1:
                choices = [f"{{{braces[1]}}}"]
            waiting += [word[: braces.start()] + c + word[braces.end() :] for c in choices[::-1]]
        return done
