"""A line of commands in the order in which it is written, each with its own redirections.

The grammar hangs `> file` on a whole list, and what follows `<<EOF` on the here-document. Bash
gives a redirection to the one command before it.
"""

from dataclasses import dataclass, field

from tree_sitter import Node

PIPES = {"|", "|&"}
OPERATORS = {"&&", "||", *PIPES}
REDIRECTS = {"file_redirect", "heredoc_redirect", "herestring_redirect"}
NOT_WORDS = {"comment", "heredoc_start", "heredoc_body", "heredoc_end", "file_descriptor"}


@dataclass
class Step:
    operator: str  # what joins it to the step before
    node: Node | None  # None for redirections alone
    start: int
    end: int
    redirects: list[Node] = field(default_factory=list)


def pipelines(statement: Node) -> list[list[Step]]:
    found: list[list[Step]] = []
    for step in _steps(statement, ""):
        if step.operator not in PIPES:
            found.append([])
        found[-1].append(step)
    return found


def _steps(node: Node, operator: str) -> list[Step]:
    if node.type not in {"list", "pipeline", "negated_command", "redirected_statement"}:
        step = Step(operator, None if node.type in REDIRECTS else node, *node.byte_range)
        found = [step]
        for child in [node] if node.type in REDIRECTS else node.children:
            if child.type in REDIRECTS and node.type != "function_definition":
                _attach(child, found)
        return found
    found = []
    for child in node.children:
        if child.type in OPERATORS:
            operator = child.type
        elif child.type in REDIRECTS and found:
            _attach(child, found)
        elif child.is_named and child.type != "comment":
            found += _steps(child, operator)
    return found


def _attach(redirect: Node, found: list[Step]) -> None:
    step = found[-1]
    step.redirects.append(redirect)
    step.end = max(step.end, redirect.end_byte)
    if redirect.type != "heredoc_redirect":
        return
    operator = ""
    for child in redirect.children:
        if child.type in REDIRECTS:
            _attach(child, found)
        elif child.type in OPERATORS:
            operator = child.type
        elif child.type == "pipeline" or (operator and child.type not in NOT_WORDS):
            found += _steps(child, operator)
