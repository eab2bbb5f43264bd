"""The pages for signing in: with a password, by a link, and after forgetting the password."""

from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.forms import SetPasswordForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from simulacra_site.accounts import attempts
from simulacra_site.accounts.access import public
from simulacra_site.accounts.forms import ForgottenForm, SignInForm
from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.links import DeadLink, find_link, use_up, was_for
from simulacra_site.accounts.mail import mail_is_set_up
from simulacra_site.accounts.models import Link
from simulacra_site.accounts.passwords import mail_reset_link, reset_password
from simulacra_site.pages.forms import submitted

with_password = public(LoginView.as_view(template_name="accounts/sign_in.html", form_class=SignInForm))


@public
@never_cache
def enter(request: HttpRequest, token: str) -> HttpResponse:
    try:
        link = find_link(token, Link.Purpose.SIGN_IN)
    except DeadLink:
        if not was_for(token, request.user):
            return render(request, "accounts/spent_link.html", status=400)
        # They opened it again from the terminal or a bookmark.
        return redirect("home")
    if request.method == "POST":
        use_up(link)
        login(request, link.user)
        record_event("signed in by link", project=None, actor=link.user, target=link.pk)
        return redirect("home")
    # Some mail scanners run a page's scripts, but none can reach a site that is only on this computer.
    at_once = urlsplit(settings.BASE_URL).hostname in ("127.0.0.1", "localhost", "::1")
    return render(request, "accounts/enter.html", {"link": link, "at_once": at_once})


@public
def forgotten(request: HttpRequest) -> HttpResponse:
    form = ForgottenForm(submitted(request)) if mail_is_set_up() else None
    if form and form.is_valid():
        try:
            attempts.RESET_REQUESTS.spend(attempts.client_of(request))
            mail_reset_link(form.cleaned_data["email"])
        except attempts.TooManyAttempts as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, "If that address has an account, a message is on its way. Look in spam too.")
            return redirect("accounts:sign-in")
    return render(request, "accounts/forgotten.html", {"form": form})


@public
@never_cache
def reset(request: HttpRequest, token: str) -> HttpResponse:
    link = find_link(token, Link.Purpose.RESET)
    assert link.user is not None
    form = SetPasswordForm(link.user, submitted(request))
    if form.is_valid():
        login(request, reset_password(link=link, password=form.cleaned_data["new_password1"]))
        messages.success(request, "Your password is changed, and you are signed out everywhere else.")
        return redirect("home")
    return render(request, "accounts/reset.html", {"link": link, "form": form})
