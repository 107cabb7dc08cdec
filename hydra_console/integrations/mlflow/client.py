"""The little of MLflow's REST API that the console needs."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlencode

from guardrails.refusals import ConflictError
from guardrails.rules import chain
from hydra_console.integrations import outbound
from hydra_console.integrations.addresses import parse_url
from hydra_console.integrations.credentials import decrypt
from hydra_console.integrations.errors import ContactError
from hydra_console.integrations.models import Registry

NUMBER = re.compile(r"[1-9][0-9]{0,8}")
MISSING = "RESOURCE_DOES_NOT_EXIST"
INVALID = "INVALID_PARAMETER_VALUE"
HINTS = {
    **dict.fromkeys([401, 403], "check the credentials and their permissions"),
    404: "check that the URL is the server's own, as in MLFLOW_TRACKING_URI",
}
HINTS_BY_BODY = {
    b"Invalid Host header": "add this host and port to the server's --allowed-hosts",
    b"workspaces are not enabled": "the server has no workspaces, so leave the workspace empty",
}


class VersionError(ConflictError):
    """The registry answers, but the alias cannot be put on this version."""

    code = "not_in_registry"


class _DeclinedError(ContactError):
    """MLflow itself said that something is missing or invalid."""

    def __init__(self, message: str, error_code: str) -> None:
        super().__init__(message)
        self.error_code = error_code


@dataclass(frozen=True)
class Version:
    number: str
    # A model that is deleted and made again counts from 1 again, and versions have no digest.
    fingerprint: str
    is_ready: bool


class Client:
    def __init__(self, registry: Registry) -> None:
        self.registry = registry

    def check_access(self) -> None:
        try:
            self._call("GET", "registered-models/search", max_results="1")
        except _DeclinedError as error:
            raise ContactError(f"{error} Check the workspace.") from None

    def version(self, name: str, number: str) -> Version:
        try:
            return self._version(self._call("GET", "model-versions/get", name=name, version=number))
        except _DeclinedError:
            raise VersionError(
                f"MLflow has no version {number} of '{name}'{self._where}."
            ) from None

    def aliased(self, name: str, alias: str) -> Version | None:
        """None if the alias is not set."""
        try:
            answer = self._call("GET", "registered-models/alias", name=name, alias=alias)
        except _DeclinedError as error:
            if error.error_code == MISSING:
                raise VersionError(
                    f"MLflow has no registered model '{name}'{self._where}."
                ) from None
            return None
        return self._version(answer)

    def set_alias(self, name: str, alias: str, number: str) -> None:
        self._call("POST", "registered-models/alias", name=name, alias=alias, version=number)

    @property
    def _where(self) -> str:
        return f" in the workspace '{self.registry.workspace}'" if self.registry.workspace else ""

    def _call(self, method: str, route: str, /, **fields: str) -> dict[str, Any]:
        base, stored = parse_url(self.registry.url), self.registry.encrypted_authorization
        query = f"?{urlencode(fields)}" if method == "GET" else ""
        url = replace(base, target=f"{base.target.rstrip('/')}/api/2.0/mlflow/{route}{query}")
        headers = {"Authorization": decrypt(stored)} if stored else {}
        if self.registry.workspace:
            headers["X-MLFLOW-WORKSPACE"] = self.registry.workspace
        reply = outbound.request(
            method,
            url,
            headers=headers,
            body=None if query else json.dumps(fields).encode(),
        )
        try:
            answer = json.loads(reply.body)
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict):
            if reply.succeeded:
                raise self._not_mlflow()
            answer = {}
        if reply.succeeded:
            return answer
        if reply.status in (400, 404) and (code := answer.get("error_code")) in (MISSING, INVALID):
            raise _DeclinedError(reply.describe(url, code), code)
        named = (hint for words, hint in HINTS_BY_BODY.items() if words in reply.body)
        hint = next(named, HINTS.get(reply.status, ""))
        raise ContactError(reply.describe(url, hint), retry_after=reply.retry_after)

    def _version(self, answer: dict[str, Any]) -> Version:
        found = answer.get("model_version")
        if not isinstance(found, dict) or not NUMBER.fullmatch(str(found.get("version"))):
            raise self._not_mlflow()
        # Only a digest is kept, since a source's address may carry a credential.
        origin = [ascii(found.get(name)) for name in ("source", "creation_timestamp")]
        is_ready = found.get("status", "READY") == "READY"
        return Version(str(found["version"]), chain.digest(origin), is_ready)

    def _not_mlflow(self) -> ContactError:
        return ContactError(f"{self.registry.url} answers, but not as MLflow does.")
