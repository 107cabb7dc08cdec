"""Turns a plain request into an intent. It uses no language model, and never guesses."""

import re
import textwrap
from collections.abc import Mapping
from typing import Any

from guardrails.refusals import InvalidError

VERBS = {
    "implement": "implement_feature",
    "build": "implement_feature",
    "create": "implement_feature",
    "develop": "implement_feature",
    "fix": "implement_feature",
    "add": "add_feature",
    "write": "write_code_safe",
}
EXAMPLES = {
    "implement_feature": "implement a user authentication feature",
    "add_feature": "add a divide function",
    "write_code_safe": "write code to parse dates",
    "implement_with_audit": "implement CSV export with an audit",
}
# The verb must lead, so that "don't implement…" and "how would you add…" start nothing.
REQUEST = re.compile(
    r"(?:(?:hi|hello|hey|please|now|safely|let's|(?:can|could|would|will) you"
    r"|i(?:'d| would)? (?:like|want|need)(?: you)? to|we (?:need|want) to)[ ,!]+){0,4}"
    rf"(?P<verb>{'|'.join(VERBS)})[ :]+(?P<rest>.+)",
    re.IGNORECASE,
)
# A refusal lists the intents, so a message may begin with one.
NAMED = re.compile(rf"(?P<intent>{'|'.join(EXAMPLES)})(?:[ :]+|$)(?P<name>.*)")
WITH_AUDIT = re.compile(r"(?:,? |^)(?:with (?:an? |the |full )?audit|and audit it)$", re.IGNORECASE)
BEFORE_THE_NAME = re.compile(
    r"^(?:(?:an?|the|some)(?: |$))?(?:new )?(?:safe )?"
    r"(?:(?:feature|code)(?: (?:safely )?(?:for|to|that|called|named) |: ?|$))?",
    re.IGNORECASE,
)
AFTER_THE_NAME = re.compile(r"(?: feature)?(?:,? (?:safely|please))*$", re.IGNORECASE)


class NotUnderstoodError(InvalidError):
    code = "not_understood"

    def __init__(self) -> None:
        examples = "; ".join(f"'{example}' ({intent})" for intent, example in EXAMPLES.items())
        super().__init__(f"The envoy could not place that. It understands such as: {examples}.")


def interpret(message: str, context: Mapping[str, Any]) -> dict[str, Any]:
    """The intent and variables that a message asks for. Those given in `context` win."""
    first_line = " ".join(message.strip().partition("\n")[0][:1000].split())
    sentence = re.split(r"[.!?](?: |$)", first_line.replace("\u2019", "'"))[0]
    intent, name = _intent_and_name(sentence)
    if not name and not context.get("feature_name"):
        raise NotUnderstoodError
    return {
        "feature_name": textwrap.shorten(name, 72, placeholder="…"),
        "feature_description": message,
        **context,
        "intent": intent,
    }


def _intent_and_name(sentence: str) -> tuple[str, str]:
    if named := NAMED.fullmatch(sentence):
        return named["intent"], named["name"]
    if not (request := REQUEST.fullmatch(sentence)):
        raise NotUnderstoodError
    rest, audited = WITH_AUDIT.subn("", request["rest"])
    name = AFTER_THE_NAME.sub("", BEFORE_THE_NAME.sub("", rest)).strip(" \"'`")
    verb = request["verb"].casefold()
    if verb == "fix" and name:
        name = f"fix {AFTER_THE_NAME.sub('', rest)}"  # "price" alone would name a new feature
    return "implement_with_audit" if audited else VERBS[verb], name
