"""The command `hydra-client mcp`."""

import asyncio
import importlib.util
import logging
import os
import re
import secrets
import shutil
from argparse import Namespace
from functools import partial
from typing import Any

from hydra_client.errors import UsageError
from hydra_client.gateway import process, stdio
from hydra_client.gateway.callers import Callers
from hydra_client.gateway.connection import Gateway, Link
from hydra_client.transport import Transport

logger = logging.getLogger("hydra_client")


def run(options: Namespace) -> None:
    gateway = _gateway(options)
    url, key = (os.environ.get(name, "").strip() for name in ("HYDRA_URL", "HYDRA_TOKEN"))
    # The SDK and its HTTP client would log the server's URL, which may hold a credential.
    logging.getLogger().setLevel(logging.WARNING)
    logger.setLevel(logging.INFO)
    if options.listen:
        from hydra_client.gateway import listening

        listening.serve(gateway, Callers(url, options.agent), *options.listen)
    else:
        asyncio.run(stdio.serve(gateway, Transport(url, key, timeout=10, retries=1)))


def _gateway(options: Namespace) -> Gateway:
    _check(options)
    schemas: dict[str, Any] = {}
    session = options.session or f"mcp-{options.name}-{secrets.token_hex(4)}"
    return Gateway(options.name, session, options.wait, _link(options, schemas), schemas)


def _check(options: Namespace) -> None:
    if not re.fullmatch(r"[\w-]+", options.name):
        raise UsageError("The server's NAME may hold only letters, digits, `_` and `-`.")
    if bool(options.command) == bool(options.url):
        raise UsageError("Give either the server's command after `--`, or its --url.")
    if bool(options.listen) != bool(options.agent):
        raise UsageError("--listen and --agent go together: name each agent that is to be served.")
    if options.header_env and not options.url:
        raise UsageError("--header-env is for --url. A command inherits the environment.")
    if (options.url or options.listen) and not importlib.util.find_spec("mcp"):
        raise UsageError("--url and --listen need the extra `mcp`: hydra-console-client[mcp].")


def _link(options: Namespace, schemas: dict[str, Any]) -> Link:
    if options.command:
        if not shutil.which(options.command[0]):
            raise UsageError(f"{options.command[0]} is not found, or not executable.")
        return partial(process.link, options.command)
    if not re.fullmatch(r"https?://[^/\s]\S*", options.url):
        raise UsageError("--url must be like https://example.com/mcp.")
    headers = {name: os.environ.get(variable, "").strip() for name, variable in options.header_env}
    for name, variable in options.header_env:
        if not re.fullmatch(r"[ -~]+", headers[name]):
            raise UsageError(f"Set {variable} to the value of the header {name}, in one line.")

    from hydra_client.gateway import remote

    return partial(remote.link, options.url, headers, schemas)
