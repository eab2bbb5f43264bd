"""The page of one's own tokens, the reference page, and the door to the API itself."""

from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from simulacra_site.accounts.access import SignedInRequest, public, signed_in
from simulacra_site.accounts.models import Project
from simulacra_site.api.models import Token
from simulacra_site.api.spending import balance_of
from simulacra_site.api.tokens import issue_token, live_tokens, places_of, revoke_token
from simulacra_site.errors import UserError
from simulacra_site.pages.forms import submitted

ENDED_SHOWN = 20


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What will use it, such as “analysis notebook”.")
    project = forms.ModelChoiceField(Project.objects.none(), empty_label=None)
    scope = forms.ChoiceField(label="It may", choices=Token.Scope, initial=Token.Scope.READ, widget=forms.RadioSelect)
    limit = forms.DecimalField(
        label="Spending limit in dollars",
        required=False,
        min_value=0,
        max_digits=8,
        decimal_places=2,
        help_text="For all the replies and runs that it asks for. It needs models with prices. Empty sets no limit.",
    )
    days = forms.TypedChoiceField(
        label="Expires after",
        coerce=int,
        choices=[(7, "A week"), (30, "30 days"), (90, "90 days"), (365, "A year")],
        initial=30,
    )

    def __init__(self, data: Any, places: dict[Project, str]) -> None:
        super().__init__(data)
        field: Any = self.fields["project"]
        field.queryset, field.label_from_instance = Project.objects.filter(pk__in=[p.pk for p in places]), places.get
        if len(places) == 1:
            field.widget, field.initial = forms.HiddenInput(), next(iter(places))


@signed_in
@never_cache
def tokens(request: SignedInRequest) -> HttpResponse:
    places, secret = places_of(request.user), ""
    form = TokenForm(submitted(request), places)
    if form.is_valid():
        try:
            # Shown in this response alone: a redirect would have to keep it in the session.
            _, secret = issue_token(user=request.user, **form.cleaned_data)
            form = TokenForm(None, places)
        except UserError as error:
            form.add_error(None, str(error))
    live = live_tokens().filter(user=request.user).select_related("project").order_by("-created_at")
    context = {
        "form": form if places else None,
        "secret": secret,
        "address": f"{settings.BASE_URL}/api/v1",
        "live": [(each, places.get(each.project), None if each.limit is None else balance_of(each)) for each in live],
        "ended": request.user.tokens.exclude(pk__in=live).order_by("-created_at")[:ENDED_SHOWN],
    }
    return render(request, "api/tokens.html", context)


@signed_in
@require_POST
def revoke(request: SignedInRequest, token_id: UUID) -> HttpResponse:
    token = get_object_or_404(request.user.tokens, pk=token_id)
    revoke_token(token, by=request.user)
    messages.success(request, f"“{token}” is revoked. Runs that it launched go on until you cancel them.")
    return redirect("api:tokens")


@public
def reference(request: HttpRequest) -> HttpResponse:
    return render(request, "api/reference.html")


@public
@csrf_exempt
def version_1(request: HttpRequest, route: str) -> HttpResponseBase:
    """No cookie counts here: each of its routes asks for a token, by a rule of its own."""
    # Building every route's schema takes a while, which starting the site should not wait for.
    from simulacra_site.api.v1.site import serve

    return serve(request, route)
