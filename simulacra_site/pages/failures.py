"""Pages for a request that could not be carried out."""

from django.db import DataError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from simulacra_site.errors import UserError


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
