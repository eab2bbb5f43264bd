"""Every failure in one shape, which clients made for OpenAI can read too."""

import logging

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.db import IntegrityError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from ninja.errors import HttpError, ValidationError
from pydantic import BaseModel, Field

from simulacra_site.errors import UserError
from simulacra_site.outages import is_database_away, is_for_lack_of_room
from simulacra_site.privacy.barrier import REFUSAL

CODES = {
    400: "invalid_request",
    401: "invalid_token",
    402: "over_limit",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "conflict",
    413: "too_large",
    422: "rejected",
    424: "model_failed",
    429: "busy",
    500: "server_error",
    503: "unavailable",
    504: "timed_out",
}
WORTH_RETRYING = (429, 503, 504)
NOT_FOUND = "There is nothing at this address in the token’s project."
PROBLEMS_SHOWN = 3

logger = logging.getLogger(__name__)


class Problem(BaseModel):
    code: str = Field(description=f"One for each status: {', '.join(f'{code} ({n})' for n, code in CODES.items())}.")
    message: str = Field(description="For people. Its wording may change.")
    param: str | None = Field(description="The field at fault, where that is known.")


class Failure(BaseModel):
    error: Problem


def failure_of(error: BaseException) -> tuple[int, Failure]:
    status, message, param = _explained(error)
    code = CODES.get(status, CODES[400])
    return status, Failure(error=Problem(code=code, message=message, param=param))


def answer_failure(request: HttpRequest, error: BaseException) -> HttpResponse:
    status, failure = failure_of(error)
    # The openai SDK reads this, and would otherwise repeat a 409 or a 500.
    headers = {"X-Should-Retry": "true" if status in WORTH_RETRYING else "false"}
    if status in (429, 503):
        headers["Retry-After"] = "2"
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    return JsonResponse(failure.model_dump(), status=status, headers=headers)


def _explained(error: BaseException) -> tuple[int, str, str | None]:
    match error:
        case ValidationError():
            found = [(_field(each["loc"]), each["msg"].removeprefix("Value error, ")) for each in error.errors]
            said = [f"{name}: {problem.rstrip('.')}." for name, problem in found[:PROBLEMS_SHOWN]]
            return 400, " ".join(said), found[0][0]
        case UserError():
            # The request was well formed, and a rule said no.
            return 422 if error.status == 400 else error.status, str(error), None
        case HttpError(__cause__=UserError() as cause):
            return error.status_code, str(cause), None
        case HttpError(__cause__=ValueError() | RecursionError()):
            return 400, "The request’s body cannot be read as JSON.", None
        case HttpError():
            return error.status_code, error.message, None
        case Http404():
            return 404, NOT_FOUND, None
        case RequestDataTooBig():
            return 413, "The request’s body is too large.", None
        case SuspiciousOperation():
            return 400, "The request cannot be read.", None
        case IntegrityError() if REFUSAL in str(error):
            return 422, "A participant in this has just withdrawn, so nothing was saved.", None
    logger.error("A request to the API failed", exc_info=error)
    if is_for_lack_of_room(error):
        return 503, "The server’s disk is full. Send this again, with the same key, when there is room.", None
    if is_database_away(error):
        return 503, "The database is not answering. Send this again, with the same key, in a moment.", None
    return 500, "Something unexpected went wrong. The server’s log says more.", None


def _field(location: tuple[object, ...]) -> str:
    """Without ninja's names for where it was found and for the view's argument."""
    inside = location[2:] if location[0] == "body" else location[-1:]
    return ".".join(map(str, inside)) or "body"
