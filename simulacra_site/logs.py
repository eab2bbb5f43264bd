"""Logs as text or as JSON lines. A request is named by its route, because its path may hold someone's link."""

import json
import logging
import os
import re
import secrets
import time
from collections.abc import Callable
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from django.http import HttpRequest, HttpResponse

from simulacra_site.errors import UserError
from simulacra_site.privacy.logs import DiscreetFormatter

FORMATS = ("text", "json")
LEVELS = ("info", "warning", "error")
_PROXYS_ID = re.compile("[0-9a-f]{32}")

_request_id: ContextVar[str] = ContextVar("request_id", default="")
_requests = logging.getLogger("simulacra.requests")


def logging_settings() -> dict[str, Any]:
    form, level = _chosen("SIMULACRA_LOG_FORMAT", FORMATS, "text"), _chosen("SIMULACRA_LOG_LEVEL", LEVELS, "warning")
    text = {"()": DiscreetFormatter, "fmt": "{asctime} {levelname} {name} {message}", "style": "{"}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "filters": {"paths": {"()": WithoutPaths}},
        "formatters": {"text": text, "json": {"()": JsonFormatter}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": form, "filters": ["paths"]}},
        # Libraries stay at warnings: below that they quote addresses and prompts.
        "root": {"handlers": ["stderr"], "level": "ERROR" if level == "error" else "WARNING"},
        "loggers": {
            "simulacra": {"level": level.upper()},
            "simulacra_site": {"level": level.upper()},
            "django": {"level": "WARNING", "handlers": []},
            "django.request": {"level": "ERROR"},
            "gunicorn.error": {"level": "INFO", "handlers": [], "propagate": True},
            "gunicorn.access": {"level": "CRITICAL", "handlers": [], "propagate": False},
        },
    }


def _chosen(variable: str, choices: tuple[str, ...], default: str) -> str:
    chosen = os.environ.get(variable, "").strip().lower() or default
    if chosen not in choices:
        raise UserError(f"{variable} must be one of {', '.join(choices)}.")
    return chosen


class WithoutPaths(logging.Filter):
    """Django and gunicorn name the path of a request that failed."""

    def filter(self, record: logging.LogRecord) -> bool:
        request = getattr(record, "request", None)
        if isinstance(request, HttpRequest) and isinstance(record.args, tuple):
            record.args = tuple(route_of(request) if str(each).startswith("/") else each for each in record.args)
        elif record.name == "gunicorn.error" and str(record.msg).startswith("Error handling request"):
            record.msg, record.args = "Error handling request", ()
        return True


class JsonFormatter(DiscreetFormatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if request_id := _request_id.get():
            line["request"] = request_id
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


def route_of(request: HttpRequest) -> str:
    return f"/{request.resolver_match.route}" if request.resolver_match else "(no route)"


def request_log(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def log(request: HttpRequest) -> HttpResponse:
        given = request.headers.get("X-Request-ID", "")
        request_id = given if _PROXYS_ID.fullmatch(given) else secrets.token_hex(16)
        began, token = time.monotonic(), _request_id.set(request_id)
        try:
            response = get_response(request)
            response["X-Request-ID"] = request_id
            if request.path != "/health" or response.status_code != 200:
                _log_request(request, response, time.monotonic() - began)
            return response
        finally:
            _request_id.reset(token)

    return log


def _log_request(request: HttpRequest, response: HttpResponse, seconds: float) -> None:
    fields = {
        "method": request.method,
        "route": route_of(request),
        "status": response.status_code,
        "ms": round(1000 * seconds),
    }
    _requests.info("%(method)s %(route)s %(status)s in %(ms)s ms", fields, extra={"fields": fields})
