"""Pages for a request that could not be carried out."""

import sys

from django.db import DataError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from simulacra_site.errors import UserError
from simulacra_site.outages import is_database_away, is_for_lack_of_room


class UserErrorMiddleware(MiddlewareMixin):
    """The last resort. A view with a form catches the error itself, to keep what was typed."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, DataError) and "NUL" in str(exception):
            exception = UserError("That holds a NUL character, which cannot be stored. Go back and type it again.")
        return refusal(request, exception) if isinstance(exception, UserError) else None


def refusal(request: HttpRequest, error: UserError) -> HttpResponse:
    return render(request, "refused.html", {"message": str(error), "way_on": error.way_on}, status=error.status)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = "That form was out of date, so nothing was saved. Go back, copy what you typed, and reload the page."
    return render(request, "refused.html", {"message": message}, status=403)


def server_error(request: HttpRequest) -> HttpResponse:
    """Drawn without the request, whose user and session are in the database."""
    error = sys.exception()
    if not ((is_full := is_for_lack_of_room(error)) or is_database_away(error)):
        return HttpResponse(render_to_string("500.html"), status=500)
    page = render_to_string("503.html", {"is_full": is_full, "was_form": request.method == "POST"})
    return HttpResponse(page, status=503)
