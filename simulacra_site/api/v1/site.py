"""Version 1 put together: its routes, how it reads and writes JSON, and its OpenAPI document."""

import json
import re
from functools import cache
from typing import Any

import pydantic_core
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.urls import Resolver404
from django.urls.resolvers import RegexPattern, URLResolver
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError
from ninja.parser import Parser
from ninja.renderers import JSONRenderer

from simulacra_site.api.v1 import (
    access,
    bank,
    catalogue,
    characters,
    completions,
    conversations,
    results,
    runs,
    studies,
)
from simulacra_site.api.v1.errors import Failure, answer_failure
from simulacra_site.documents import within_depth
from simulacra_site.text import clean_json

ROOT = "/api/v1/"
DESCRIPTION = (
    "A token acts as its owner, in one project, under the same rules as the pages. Lists come a page at a time: "
    "follow `next`. A request that makes something needs an `Idempotency-Key`, and can then be sent again safely. "
    "Money is in dollars, figures are unrounded, and one that is undefined is null. "
    "Version 1 may gain routes, fields and values; none will be taken away."
)


class CleanParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return clean_json(within_depth(json.loads(request.body, parse_float=_number), "The request’s body"))


def _number(text: str) -> int | float:
    """JSON does not tell 3.0 from 3."""
    return int(number) if (number := float(text)).is_integer() else number


class StrictRenderer(JSONRenderer):
    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        """Python would write NaN, which is not JSON."""
        return pydantic_core.to_json(data, inf_nan_mode="null")


api = NinjaAPI(
    title="Simulacra",
    version="1",
    description=DESCRIPTION,
    auth=access.nobody,
    parser=CleanParser(),
    renderer=StrictRenderer(),
    openapi_url=None,
)
for module in (catalogue, characters, conversations, runs, results, studies, bank, completions):
    api.add_router("", module.router)
for kind in (Exception, Http404, HttpError, ValidationError):
    api.add_exception_handler(kind, answer_failure)  # type: ignore[arg-type]


@api.get("/openapi.json", auth=None, include_in_schema=False)
def document(request: HttpRequest) -> dict[str, Any]:
    return openapi_document()


@cache
def openapi_document() -> dict[str, Any]:
    described = api.get_openapi_schema(path_prefix=ROOT)
    failure = Failure.model_json_schema(ref_template="#/components/schemas/{model}")
    described["components"]["schemas"] |= {**failure.pop("$defs"), "Failure": failure}
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Failure"}}}
    for methods in described["paths"].values():
        for operation in methods.values():
            operation["operationId"] = operation["summary"].lower().replace(" ", "_")
            operation["summary"] = operation["summary"].capitalize()
            operation["responses"] = {str(status): each for status, each in operation["responses"].items()} | {
                "4XX": {"description": "The request was not carried out.", "content": content},
                "5XX": {"description": "The server failed, or the reply took too long.", "content": content},
            }
    return dict(described)


# The last of ninja's patterns is a root that only raises 404.
resolver = URLResolver(RegexPattern(r"^"), api.urls[0][:-1])


def serve(request: HttpRequest, route: str) -> HttpResponseBase:
    try:
        found = resolver.resolve(route)
    except Resolver404:
        return answer_failure(
            request, HttpError(404, f"There is no such route. They are listed at {ROOT}openapi.json.")
        )
    if unknown := _unknown_parameters(request, found.route):
        return answer_failure(request, HttpError(400, f"This route takes no parameter “{min(unknown)[:100]}”."))
    response: HttpResponseBase = found.func(request, **found.kwargs)
    if response.status_code == 405:
        allowed = response["Allow"]
        response = answer_failure(request, HttpError(405, f"This route takes {allowed}."))
        response["Allow"] = allowed
    response["Cache-Control"] = "no-store"
    return response


def _unknown_parameters(request: HttpRequest, route: str) -> set[str]:
    """A misspelt filter that was ignored would give rows that were not meant."""
    if not request.META.get("QUERY_STRING"):
        return set()
    methods = openapi_document()["paths"].get(ROOT + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route), {})
    if (operation := methods.get(str(request.method).lower())) is None:
        return set()
    return request.GET.keys() - {each["name"] for each in operation["parameters"] if each["in"] == "query"}
