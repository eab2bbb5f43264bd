"""The page where a researcher invites people to a project and sets their roles."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Prefetch, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from simulacra_site.accounts.access import ProjectRequest, allow, even_if_archived
from simulacra_site.accounts.forms import InvitationForm, RolesForm
from simulacra_site.accounts.links import invite, live_links, revoke, token_of
from simulacra_site.accounts.models import Link, Role, User
from simulacra_site.accounts.roles import set_roles
from simulacra_site.pages.forms import submitted


@allow(Role.RESEARCHER)
@even_if_archived
def index(request: ProjectRequest) -> HttpResponse:
    project = request.project
    form = InvitationForm(submitted(request))
    if form.is_valid():
        invite(project=project, by=request.user, **form.cleaned_data)
        messages.success(request, "The invitation is ready. Copy its link and send it.")
        return redirect("people:index", project.pk)
    users = (
        User.objects.filter(Q(memberships__project=project) | Q(is_administrator=True))
        .distinct()
        .order_by("name")
        .prefetch_related(Prefetch("memberships", project.memberships.all()))
    )
    waiting = live_links().filter(project=project, purpose=Link.Purpose.INVITATION).order_by("-created_at")
    context = {
        "form": form,
        "all_roles": Role.choices,
        "people": [(user, {membership.role for membership in user.memberships.all()}) for user in users],
        "invitations": [
            (link, request.build_absolute_uri(reverse("accounts:invitation", args=[token_of(link)])))
            for link in waiting
        ],
    }
    return render(request, "accounts/people.html", context)


@allow(Role.RESEARCHER)
@even_if_archived
@require_POST
def change_roles(request: ProjectRequest, user_id: UUID) -> HttpResponse:
    user = get_object_or_404(User.objects.filter(memberships__project=request.project).distinct(), pk=user_id)
    form = RolesForm(request.POST)
    if form.is_valid():
        set_roles(user=user, project=request.project, roles=form.cleaned_data["roles"], by=request.user)
        messages.success(request, f"Saved the roles of {user}.")
    return redirect("home") if user == request.user else redirect("people:index", request.project.pk)


@allow(Role.RESEARCHER)
@even_if_archived
@require_POST
def withdraw(request: ProjectRequest, link_id: UUID) -> HttpResponse:
    revoke(get_object_or_404(Link, pk=link_id, project=request.project), by=request.user)
    messages.success(request, "That link no longer works.")
    return redirect("people:index", request.project.pk)
