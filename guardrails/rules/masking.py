"""Makes an agent's text fit to stand in a title: no credential, and nothing invisible."""

import re

MASK = "••••"
LONGEST_READ = 2000  # no title shows more, and it bounds the patterns' work

_SECRET_WORD = (
    r"(?:pass(?:word|wd|phrase)|\bpass\b|_pass\b|_pwd\b|secret|token(?!s)|credential|authorization"
    r"|cookie|signature|(?:api|access|private|license|signing|ssh)[-_ ]?key|_key\b|cvv|cvc)"
)
_SECRET_NAME = re.compile(_SECRET_WORD, re.IGNORECASE)
_VALUE = r"""(?:"[^"]*"?|'[^']*'?|[^\s"'&]+)"""
# In each pattern, the first group is kept and the rest is masked.
_CREDENTIALS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"()-----BEGIN [A-Z ]*PRIVATE KEY.*",
        r"(?i)(\b(?:bearer|basic)\s+)(?=\S{8})[^\s\"']+",
        rf"""(?i)({_SECRET_WORD}[\w-]{{0,30}}["']?\s?[=:]\s?)(?:token\s+)?{_VALUE}""",
        rf"(?i)(?<![\w-])(--[\w-]{{0,30}}{_SECRET_WORD}\s+){_VALUE}",
        r"(?i)([?&](?:key|sig|auth|pwd)=)[^\s\"'&]+",
        r"(://[^\s/:@]{0,100}:)[^\s/]+(?=@)",
        r"((?:\s-u|--user)[ =]?[\"']?[^\s:]{1,100}:)[^\s\"']+",
        rf"(\b(?:mysql\w*|mariadb|sshpass|docker login)\b[^|;&]{{0,200}}?\s-p ?){_VALUE}",
        r"(hooks\.slack\.com/services/|discord\.com/api/webhooks/)\S+",
        r"()(?<![A-Za-z0-9])(?:hydra_[pam]_|[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-"
        r"|hf_|npm_|pypi-|whsec_|AKIA|ASIA|AIza|ya29\.|eyJ)[\w.+/=-]{12,}",
        # A long run that mixes both cases and digits. A hash or an id has only one case.
        r"()(?<![\w+])(?=[\w+]*[a-z])(?=[\w+]*[A-Z])(?=(?:[A-Za-z_+]*\d){3})[\w+]{32,}=*",
    )
]
# Letters, marks and symbols that draw nothing, though Python calls them printable.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0e\uffa0"
    "\U000e0100-\U000e01ef]"
)
_SHORT = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name[:LONGEST_READ]))


def masked(text: str) -> str:
    """The start of `text`, without whatever looks like a credential."""
    if len(text) > LONGEST_READ:
        # The last word goes too: half a credential might not look like one.
        text = (text[:LONGEST_READ].rpartition(" ")[0] or text[: LONGEST_READ // 2]) + "…"
    for pattern in _CREDENTIALS:
        text = pattern.sub(lambda found: found[1] + MASK, text)
    return text


def spelt_out(text: str) -> str:
    """`text` on one line, with each invisible character as its code."""
    if text.isprintable() and not _BLANK.search(text):
        return text
    return "".join(map(_visible, text))


def _visible(character: str) -> str:
    if character.isprintable() and not _BLANK.match(character):
        return character
    return _SHORT.get(character) or f"<U+{ord(character):04X}>"
