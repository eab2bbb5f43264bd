"""What a participant's pages share: finding their sitting from their link, and a frame that knows the link."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from characters.interviews.access import taking_part, token_of
from characters.interviews.sittings.models import Sitting
from simulacra_site.accounts.access import public

View = Callable[..., HttpResponse]


def by_link(view: View) -> View:
    """The view is given the sitting in place of the token. Someone without one goes to their private page."""

    @wraps(view)
    def enter(request: HttpRequest, token: str, **arguments: Any) -> HttpResponse:
        participant = taking_part(token)
        sitting = Sitting.objects.select_related("round", "script", "form").filter(participant=participant).first()
        if sitting is None:
            return redirect("privacy:page", token)
        sitting.participant = participant
        return view(request, sitting, **arguments)

    return public(never_cache(enter))


def show(request: HttpRequest, sitting: Sitting, template: str, status: int = 200, **context: Any) -> HttpResponse:
    context |= {"sitting": sitting, "round": sitting.round, "token": token_of(sitting.participant)}
    return render(request, f"interviews/taking_part/{template}.html", context, status=status)


def go_to(sitting: Sitting, route: str, suffix: str = "") -> HttpResponse:
    return redirect(address_of(sitting, route) + suffix)


def address_of(sitting: Sitting, route: str) -> str:
    return reverse(f"interview:{route}", args=[token_of(sitting.participant)])
