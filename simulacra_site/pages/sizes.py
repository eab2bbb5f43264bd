"""Refusing a request that is too large before any of it is read."""

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from simulacra_site.pages.headers import Handler

MEGABYTE = 1024 * 1024
MOST_UPLOAD_BYTES = 256 * MEGABYTE


def size_limit(get_response: Handler) -> Handler:
    """Django bounds a form's text but not its files, and the CSRF check stores those on disk for anyone."""

    def check(request: HttpRequest) -> HttpResponse:
        length = request.headers.get("Content-Length", "")
        # The API takes no files, and refuses a long body in its own form.
        is_page = not request.path.startswith("/api/v1/")
        if is_page and length.isdecimal() and float(length) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            may_upload = request.content_type == "multipart/form-data" and request.user.is_authenticated
            # The form around a file takes a little room too.
            if not may_upload or float(length) > MOST_UPLOAD_BYTES + MEGABYTE:
                return _too_large(request)
        return get_response(request)

    return check


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig | TooManyFieldsSent | TooManyFilesSent):
        return _too_large(request)
    message = "That request could not be read, or was sent to a name that this server does not go by."
    return render(request, "refused.html", {"message": message}, status=400)


def _too_large(request: HttpRequest) -> HttpResponse:
    message = (
        f"That was too large, so nothing was saved. A form holds up to {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} "
        f"fields and {settings.DATA_UPLOAD_MAX_MEMORY_SIZE // MEGABYTE} MB of text. Someone who is signed in can "
        f"upload {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files at once, of {MOST_UPLOAD_BYTES // MEGABYTE} MB in all."
    )
    return render(request, "refused.html", {"message": message}, status=413)
