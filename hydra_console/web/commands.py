"""Lines for a person to paste into a shell."""

import json
import shlex
from typing import Any
from urllib.parse import quote

from hydra_console.output.links import base_url


def curl(route: str, body: Any = None) -> str:
    """A call to the API, with whichever key or token is in `HYDRA_TOKEN`."""
    url = shlex.quote(f"{base_url()}/api/v1/{quote(route)}")
    data = "" if body is None else f" -d {shlex.quote(json.dumps(body, ensure_ascii=False))}"
    return f'curl {url} -H "Authorization: Bearer $HYDRA_TOKEN"{data}'


def first_call(secret: str, route: str, body: Any = None) -> str:
    """Put a new key where the client and every other line looks for it, and try it."""
    return f"export HYDRA_URL={shlex.quote(base_url())} HYDRA_TOKEN={secret}\n{curl(route, body)}"
