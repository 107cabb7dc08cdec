"""The engineer that is a language model. It reads files and writes files, and runs nothing."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import httpx

from guardrails.refusals import InvalidError, SetupError
from guardrails.workshop.chronicle.changes import EXECUTABLE, FILE, Entry, check_path, check_size
from guardrails.workshop.engineers.base import Brief, Desk, Draft, EngineerError
from guardrails.workshop.engineers.completions import complete
from guardrails.workshop.engineers.secrets import borrow, check_variable, redact, refuse_leaks
from guardrails.workshop.sandbox import Sandbox

INSTRUCTIONS = """\
You change a Python repository. Answer with the whole new text of each file that you add or \
change, in exactly this form:

FILE: path/to/file.py
```python
the whole file
```

To remove a file, write the line `DELETE: path/to/file.py`. Leave out the files that stay as they \
are."""
# A longer fence can hold shorter ones, as a README's does.
WHOLE_FILE = (
    r"[#* ]*FILE:[*` ]*(?P<path>[^\n`*]+?)[*` ]*\n+"
    r"(?P<fence>`{3,})[^\n`]*\n(?P<text>.*?)^(?P=fence) *$"
)
FLAGS = re.MULTILINE | re.DOTALL | re.IGNORECASE
EDIT = re.compile(rf"^[#* ]*DELETE:[*` ]*(?P<removed>[^\n`*]+?)[*` ]*$|^{WHOLE_FILE}", FLAGS)
THOUGHT = r"(?:seed:)?(?:think|thinking|thought|reasoning)"
THOUGHT_START = rf"<{THOUGHT}>|\[THINK\]|<\|channel\|>analysis"
THOUGHT_END = rf"</{THOUGHT}>|\[/THINK\]|<\|channel\|>final<\|message\|>"
FILE_OR_THOUGHT = re.compile(
    rf"(?:^|(?<=[>\]])){WHOLE_FILE}"
    rf"|(?:{THOUGHT_START}).*?(?:{THOUGHT_END}|\Z)|(?P<lone_end>{THOUGHT_END})",
    FLAGS,
)
# Small models give the name a fence of its own, whose end would pass for the file's start.
FENCED_NAME = re.compile(r"^```\w*\n(FILE: .+)\n```$(?=\n+```)", re.MULTILINE)
MOST_FILES_READ = 200
MOST_FILES_LISTED = 500


@dataclass(frozen=True)
class ChatEngineer:
    base_url: str
    model: str
    api_key_env: str = ""
    max_tokens: int | None = None
    context_characters: int = 60_000

    def __post_init__(self) -> None:
        try:
            url = httpx.URL(self.base_url)
        except (httpx.InvalidURL, TypeError):
            url = httpx.URL()
        has_secrets = url.userinfo or url.params.keys() - {"api-version"}
        if url.scheme not in ("http", "https") or not url.host or has_secrets:
            raise InvalidError(
                "The engineer's base_url is an address such as http://127.0.0.1:8080/v1, with no"
                " password, and no query but api-version. Name the key's environment variable in"
                " api_key_env."
            )
        if not isinstance(self.model, str) or not self.model.strip():
            raise InvalidError("The engineer's model is a model's name.")
        if self.api_key_env != "":
            check_variable(self.api_key_env)
        for number in (1 if self.max_tokens is None else self.max_tokens, self.context_characters):
            if type(number) is not int or not 0 < number < 10**8:
                raise InvalidError("max_tokens and context_characters are whole numbers above 0.")

    def check(self, sandbox: Sandbox) -> None:
        self._secrets()

    def write_code(self, brief: Brief, desk: Desk) -> Draft:
        secrets = self._secrets()
        entries = desk.mirror.entries(desk.start)
        question = "\n\n".join([*self._repository(brief, desk, entries), str(brief)])
        request = {
            "model": self.model,
            "messages": [
                {"role": "system", "content": INSTRUCTIONS},
                {"role": "user", "content": question.encode(errors="replace").decode()},
            ],
            **({"max_tokens": self.max_tokens} if self.max_tokens else {}),
        }
        base, mark, query = self.base_url.partition("?")
        try:
            answer = complete(
                f"{base.rstrip('/')}/chat/completions{mark}{query}",
                request,
                key=secrets.get(self.api_key_env, ""),
                seconds=desk.seconds,
                stop=desk.stop,
            )
        except EngineerError as error:
            # Servers quote a key that they refuse.
            message, transcript = redact(str(error), secrets), redact(error.transcript, secrets)
            raise EngineerError(message[:500], transcript=transcript) from None
        answer = FENCED_NAME.sub(r"\1", answer.replace("\r\n", "\n").strip())
        transcript, answer = answer, _without_reasoning(answer)
        if len(brief.target_files) == 1 and answer.startswith("```") and answer.count("```") == 2:
            # Small models drop the name when only one file is in question.
            answer = f"FILE: {brief.target_files[0]}\n{answer}"
        tree = _edited(desk, entries, answer)
        refuse_leaks(desk.mirror, desk.base, tree, secrets)
        answer = redact(answer, secrets)
        return Draft(
            tree, " ".join(EDIT.sub("", answer).split())[:300], redact(transcript, secrets)
        )

    def _secrets(self) -> dict[str, str]:
        key = {n: v.strip() for n, v in borrow(filter(None, [self.api_key_env])).items()}
        if not all(value.isascii() and value.isprintable() for value in key.values()):
            raise SetupError(f"{self.api_key_env} holds characters that no API key has.")
        return key

    def _repository(self, brief: Brief, desk: Desk, entries: Mapping[str, Entry]) -> Iterator[str]:
        """The list of files, then as many of them as fit, the likeliest to matter first."""
        paths = [path for path, entry in entries.items() if entry.mode in (FILE, EXECUTABLE)]
        yield "The repository's files:\n" + "\n".join(paths[:MOST_FILES_LISTED])
        touched = [change.path for change in desk.mirror.changes(desk.base, desk.start)]
        first = {*brief.target_files, *touched}
        words = set(re.findall(r"[a-z0-9]{3,}", brief.prompt.lower()))
        wanted = sorted(
            (path for path in paths if path in first or path.endswith(".py")),
            key=lambda p: (p not in first, -len(words & set(re.split(r"[\W_]", p.lower())))),
        )[:MOST_FILES_READ]
        room = self.context_characters
        contents = desk.mirror.contents(entries[path].blob for path in wanted)
        for path, content in zip(wanted, contents, strict=True):
            text = content.decode(errors="replace").replace("\r\n", "\n")
            if len(text) <= room and "\ufffd" not in text and "\0" not in text:
                room -= len(text)
                fence = "`" + max(re.findall("`+", text + "\n``"), key=len)
                yield f"FILE: {path}\n{fence}\n{text.rstrip()}\n{fence}"


def _without_reasoning(answer: str) -> str:
    """A tag inside a file is that file's text. Some servers send only the tag that ends."""
    kept, position = list[str](), 0
    for found in FILE_OR_THOUGHT.finditer(answer):
        if found["lone_end"]:
            kept, position = [], found.end()
        elif not found["path"]:
            kept.append(answer[position : found.start()])
            position = found.end()
    return "\n".join([*kept, answer[position:]]).strip()


def _edited(desk: Desk, entries: Mapping[str, Entry], answer: str) -> str:
    edits = list(EDIT.finditer(answer))
    check_size(len(edits), 0)
    written, removed = {}, []
    for edit in edits:
        check_path(path := (edit["removed"] or edit["path"]).removeprefix("./"))
        if edit["removed"]:
            removed.append(path)
            continue
        content, old = edit["text"].encode(), entries.get(path, Entry(FILE, ""))
        if path in entries and old.mode in (FILE, EXECUTABLE):
            # A model writes LF, which would otherwise change every line of a CRLF file.
            was_crlf = b"\r\n" in next(desk.mirror.contents([old.blob]))
            content = content.replace(b"\n", b"\r\n") if was_crlf else content
        blob = desk.mirror.ask("hash-object", "-w", "--stdin", stdin=content)
        written[path] = Entry(EXECUTABLE if old.mode == EXECUTABLE else FILE, blob)
    return desk.mirror.edited(desk.start, written, removed)
