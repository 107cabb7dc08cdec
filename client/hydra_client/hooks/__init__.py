"""The hook that puts a coding agent's tool calls through the gate.

It starts anew for every call, so `answering` and the hosts' modules import as little as they can.
"""

HOSTS = ("claude", "codex", "gemini", "copilot", "cursor")


def is_hook_call(words: list[str]) -> bool:
    """Whether a host is calling with these arguments, rather than a person setting it up."""
    return words[:1] == ["hook"] and not {"install", "uninstall", "-h", "--help"} & set(words[1:2])
