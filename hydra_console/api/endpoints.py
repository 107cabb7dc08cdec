"""What every route shares. `@endpoint` states a route's shapes once, for the code and OpenAPI."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from inspect import getdoc
from typing import Any, TypeVar, cast

from django.db.models import Model, QuerySet
from django.http import Http404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer
from rest_framework.views import APIView

from guardrails.accounts.authority import Operation
from guardrails.accounts.models import Account
from guardrails.ledger.halt_requests import refuse_if_halt_requested
from guardrails.ledger.labels import is_human
from guardrails.ledger.queries import refuse_if_halted
from guardrails.ledger.sharing import shared_commit
from guardrails.refusals import InvalidError, LimitError
from hydra_console.api import idempotency, quota
from hydra_console.api.authentication import BearerAuthentication
from hydra_console.api.fields import Stateless
from hydra_console.api.paging import Paging, page_of, page_shape
from hydra_console.api.parsing import json_body, raw_body
from hydra_console.api.problems import MEDIA_TYPE, Problem

Row = TypeVar("Row", bound=Model)
Shape = type[BaseSerializer[Any]]
Method = Callable[..., Any]

# Statuses under which a client should ask again, and after how many seconds.
UNSETTLED = {"applying", "pending", "queued", "running"}
RETRY_AFTER = "2"
LARGEST_SHARING = 4096  # bytes. Longer bodies in one commit would keep the lock from people.
# In a request's META: a stand-in for `shared_commit`. See `hydra_console.server.writes`.
COMMIT = "hydra.commit"

# Who the answer that is being rendered is for. A `Stateless` serializer has no context to hold it.
reader: ContextVar[Account] = ContextVar("reader")

_serializers: dict[Shape, BaseSerializer[Any]] = {}


class Route(APIView):
    largest_body: int | None = None  # in bytes, where it is not DATA_UPLOAD_MAX_MEMORY_SIZE

    @property
    def actor(self) -> Account:
        return cast(Account, self.request.user)

    def authenticate_again(self) -> None:
        """A caller may lose its key or role while its write waits."""
        account: Any = BearerAuthentication().authenticate(self.request)[0]
        self.request.user = account

    def read_body(self, request: Request) -> Any:
        return json_body(request)

    def replay(self, first: Response) -> Response:
        """The answer to a repeated POST. Override it where the first may be out of date."""
        return first


@dataclass(frozen=True, kw_only=True)
class endpoint:  # noqa: N801 (a decorator)
    """Turns a method of a `Route` into a handler.

    The method gets the path's parts, and the fields of `query` and `body`, as keywords. What it
    returns is rendered with `answer`, unless it is a Response; with a `Paging` query, it returns
    a queryset. Mark it `slow` if it runs a program or calls the network, and `frequent` if
    it is a write that may share its commit with others. A POST names the operation that it
    `performs`. If a halt stops that, the halt is answered before any fault of the request's own.
    """

    answer: Shape
    body: Shape | None = None
    query: Shape | None = None
    status: int = 200
    slow: bool = False
    frequent: bool = False
    performs: Operation | None = None

    def __call__(self, method: Method) -> Method:
        @wraps(method)
        def handler(route: Route, request: Request, **path: Any) -> Response:
            try:
                return handle(route, request, path)
            except (ValidationError, Http404, InvalidError, LimitError):
                if self.performs and not self.performs.during_halt(route.actor):
                    refuse_if_halted()
                raise

        def handle(route: Route, request: Request, path: dict[str, Any]) -> Response:
            given = path | self._read(route, request)

            def perform() -> Response:
                token = reader.set(route.actor)
                try:
                    return self._render(method(route, **given), request)
                finally:
                    reader.reset(token)

            response = self._write(route, perform) if request.method == "POST" else perform()
            if response.data.get("status") in UNSETTLED:
                response["Retry-After"] = RETRY_AFTER
            return response

        return self._describe(handler)

    def _write(self, route: Route, perform: Callable[[], Response]) -> Response:
        """Whatever costs more for a longer body is done here, before the lock is taken."""
        size, sent = len(raw_body(route.request)), idempotency.read(route.request)

        def perform_once() -> Response:
            route.authenticate_again()
            if sent is None:
                return perform()
            caller = route.actor.label
            return idempotency.once(sent, caller, perform, replay=route.replay, slow=self.slow)

        if self.performs and not self.performs.during_halt(route.actor):
            refuse_if_halt_requested()
        shares = self.frequent and size <= LARGEST_SHARING and not is_human(route.actor.label)
        with quota.charging(route.actor, size):
            commit: Callable[..., Response] = route.request.META.get(COMMIT, shared_commit)
            return commit(perform_once) if shares else perform_once()

    @property
    def _paged(self) -> bool:
        return self.query is not None and issubclass(self.query, Paging)

    def _read(self, route: Route, request: Request) -> dict[str, Any]:
        # A filter that is left empty, as in `?agent=`, filters nothing.
        asked = {name: value for name, value in request.query_params.items() if value}
        query = validated(self.query, asked) if self.query else {}
        body = validated(self.body, route.read_body(request)) if self.body else {}
        return {name: query[name] for name in query if name not in ("cursor", "limit")} | body

    def _render(self, result: Any, request: Request) -> Response:
        if isinstance(result, Response):
            return result
        if self._paged:
            rows, following = page_of(result, request)
            return Response({"results": self.answer(rows, many=True).data, "next": following})
        return Response(rendered(self.answer, result), self.status)

    def _describe(self, handler: Method) -> Method:
        parameters: list[Any] = [self.query] if self.query else []
        description = getdoc(handler) or ""
        if handler.__name__ == "post":
            if self.performs is None:
                raise TypeError(f"{handler.__qualname__} must name the operation that it performs.")
            description += f"\n\nFor {self.performs.who.described}."
            parameters.append(OpenApiParameter("Idempotency-Key", str, OpenApiParameter.HEADER))
        responses: dict[Any, Any] = {
            self.status: page_shape(self.answer) if self._paged else self.answer,
            ("default", MEDIA_TYPE): Problem,
        }
        name = handler.__qualname__.replace(".", "_")
        summary = description.partition("\n")[0]
        return extend_schema(
            name,
            parameters,
            request=self.body,
            responses=responses,
            summary=summary,
            description=description,
        )(handler)


def validated(shape: Shape, data: Any) -> dict[str, Any]:
    if data is None:
        raise InvalidError("No data provided: expected a JSON object, not null.")
    return dict(_serializer(shape).run_validation(data))


def rendered(shape: Shape, instance: Any) -> dict[str, Any]:
    serializer = _serializer(shape) if issubclass(shape, Stateless) else shape()
    return dict(serializer.to_representation(instance))


def _serializer(shape: Shape) -> BaseSerializer[Any]:
    """One of each: making its fields costs more than using them."""
    if shape not in _serializers:
        _serializers[shape] = shape()
    return _serializers[shape]


def find(rows: QuerySet[Row] | type[Row], **lookup: Any) -> Row:
    """The one row, or a 404 that says what was looked for."""
    queryset = rows if isinstance(rows, QuerySet) else rows._default_manager.all()
    wanted = str(next(iter(lookup.values())))
    found = list(queryset.filter(**lookup)[:1]) if "\0" not in wanted else []
    if not found:
        raise Http404(f"There is no {queryset.model._meta.verbose_name} {wanted!r:.80}.")
    return found[0]
