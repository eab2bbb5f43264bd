"""Accepting an invitation, and one's own account and projects."""

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import SetPasswordForm
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from simulacra_site.accounts import university
from simulacra_site.accounts.access import SignedInRequest, public, signed_in
from simulacra_site.accounts.forms import ChangePasswordForm, NewAccountForm, OwnAccountForm
from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.links import accept_invitation, end_own_links, find_link
from simulacra_site.accounts.models import Link, User
from simulacra_site.accounts.roles import projects_of
from simulacra_site.pages.forms import submitted


@public
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    link = find_link(token, Link.Purpose.INVITATION)
    if request.method == "POST" and "join" in request.POST and isinstance(request.user, User):
        accept_invitation(link=link, user=request.user)
        return redirect("overview", link.project_id)
    form = NewAccountForm(submitted(request), initial={"name": link.label})
    if form.is_valid():
        with transaction.atomic():
            user = User.objects.create_user(**form.cleaned_data)
            accept_invitation(link=link, user=user)
        login(request, user)
        return redirect("overview", link.project_id)
    return render(request, "accounts/invitation.html", {"link": link, "token": token, "form": form})


@signed_in
def account(request: SignedInRequest) -> HttpResponse:
    user = request.user
    if submitted(request, "disconnect"):
        university.disconnect(user)
        messages.success(request, "From now on you sign in with your password.")
        return redirect("accounts:account")
    details = OwnAccountForm(submitted(request, "details"), instance=User.objects.get(pk=user.pk))
    password_form = ChangePasswordForm if user.has_usable_password() else SetPasswordForm
    # A password would let them in after the university has closed their account.
    password = None if user.comes_only_by_university else password_form(user, submitted(request, "password"))
    for form, action in ((details, "account changed"), (password, "password changed")):
        if form and form.is_valid():
            update_session_auth_hash(request, form.save())
            end_own_links(user)
            record_event(action, project=None, actor=user, target=user.pk)
            messages.success(request, "Saved.")
            return redirect("accounts:account")
    return render(request, "accounts/account.html", {"details": details, "password": password})


@signed_in
def projects(request: SignedInRequest) -> HttpResponse:
    in_order = sorted(projects_of(request.user), key=lambda project: project.is_archived)
    return render(request, "accounts/projects.html", {"projects": in_order})
