"""Codex runs a user's hook only if `config.toml` holds its hash, under its place in hooks.json."""

import hashlib
import json
import re
import tomllib
from pathlib import Path

from hydra_client.errors import UsageError
from hydra_client.hooks.files import read_text
from hydra_client.hooks.host import Json

HEADING = "# Written by `hydra-client hook install codex`"


def config_trusting(hooks_file: Path, position: int, entry: Json | None) -> str:
    """The text of config.toml, trusting this entry in place of the one installed before."""
    config = hooks_file.with_name("config.toml")
    text = re.sub(rf"\n?{HEADING}\r?\n\[hooks.*\ntrusted_hash.*\n", "", read_text(config))
    if entry:
        hooks = [{**entry["hooks"][0], "async": False}]
        identity = {"event_name": "pre_tool_use", "hooks": hooks}
        canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        digest = hashlib.sha256(canonical.encode()).hexdigest()
        key = json.dumps(f"{hooks_file}:pre_tool_use:{position}:0", ensure_ascii=False)
        table = f"[hooks.state.{key}]"
        # Whatever Codex noted about an earlier hook in this place no longer applies.
        text = re.sub(rf"(?m)^{re.escape(table)}.*\n((trusted_hash|enabled)\b.*\n?)*", "", text)
        text += f'\n{HEADING}\n{table}\ntrusted_hash = "sha256:{digest}"\n'
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{config} cannot be added to ({error}). Nothing was changed.") from None
    return text
