"""Going to the university's sign-in page, and coming back from it."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from simulacra_site.accounts import university
from simulacra_site.accounts.access import public
from simulacra_site.accounts.links import find_link
from simulacra_site.accounts.models import Link, User
from simulacra_site.errors import UserError

# In the session: what they set out to do.
ERRAND = "university"


@public
@require_POST
def leave(request: HttpRequest) -> HttpResponse:
    """Answers with a page, since the content security policy lets no form redirect to another site."""
    if not settings.OIDC_ISSUER:
        raise Http404
    address = university.address_at_provider(request)
    request.session[ERRAND] = {name: request.POST.get(name, "")[:2000] for name in ("invitation", "connect", "next")}
    response = render(request, "accounts/leaving.html", {"address": address})
    response["Refresh"] = f"0; url={address}"
    return response


@public
def back(request: HttpRequest) -> HttpResponse:
    if not settings.OIDC_ISSUER:
        raise Http404
    try:
        if (errand := request.session.pop(ERRAND, None)) is None:
            raise UserError("That sign-in was begun in another browser, or is over. Start again here.")
        return _finish(request, university.identity_from(request), errand)
    except UserError as error:
        messages.error(request, str(error))
        return redirect("accounts:account" if request.user.is_authenticated else "accounts:sign-in")


def _finish(request: HttpRequest, identity: university.Identity, errand: dict[str, str]) -> HttpResponse:
    if errand["connect"] and isinstance(request.user, User):
        university.connect(identity=identity, user=request.user)
        messages.success(request, f"You can now sign in through {settings.OIDC_NAME}.")
        return redirect("accounts:account")
    if errand["invitation"]:
        invitation = find_link(errand["invitation"], Link.Purpose.INVITATION)
        login(request, university.join(identity=identity, invitation=invitation))
        return redirect("overview", invitation.project_id)
    login(request, university.account_of(identity))
    is_here = errand["next"].startswith("/") and url_has_allowed_host_and_scheme(errand["next"], None)
    return redirect(errand["next"] if is_here else "home")
