"""The administrators' pages."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from simulacra_site.accounts import standing
from simulacra_site.accounts.access import SignedInRequest, administrators
from simulacra_site.accounts.forms import ProjectForm
from simulacra_site.accounts.links import OWN, live_links, revoke
from simulacra_site.accounts.models import Event, Project
from simulacra_site.accounts.passwords import issue_reset_link, reset_address
from simulacra_site.dashboard.administration import deletion, status
from simulacra_site.dashboard.administration.projects import archive, create_project, reopen
from simulacra_site.errors import UserError
from simulacra_site.jobs.models import Job
from simulacra_site.pages.forms import submitted
from simulacra_site.text import clean_text, counted

ROWS_A_PAGE = 50


@administrators
def index(request: SignedInRequest) -> HttpResponse:
    workers = status.workers()
    context = {
        "workers": workers,
        "queues": status.queues(workers or []),
        "jobs": Job.objects.filter(status__in=Job.ACTIVE)
        .select_related("project")
        .order_by("created_at")[:ROWS_A_PAGE],
        "spending": status.spending(),
    }
    return render(request, "administration/index.html", context)


class LogForm(forms.Form):
    project = forms.ModelChoiceField(Project.objects.all(), required=False, empty_label="Any, or none")
    words = forms.CharField(label="Person, act or detail", required=False, max_length=200)
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(required=False, widget=forms.DateInput({"type": "date"}))

    def events(self) -> QuerySet[Event]:
        if not self.is_valid():
            return Event.objects.none()
        lookups = {"project": "project", "since": "at__date__gte", "until": "at__date__lte"}
        found = Event.objects.filter(
            **{lookup: self.cleaned_data[name] for name, lookup in lookups.items() if self.cleaned_data[name]}
        )
        if words := self.cleaned_data["words"]:
            found = found.filter(
                Q(actor__name__icontains=words) | Q(action__icontains=words) | Q(detail__icontains=words)
            )
        return found.select_related("project", "actor").order_by("-pk")


@administrators
def log(request: SignedInRequest) -> HttpResponse:
    form = LogForm(request.GET)
    page = Paginator(form.events(), ROWS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "administration/log.html", {"form": form, "page": page})


@administrators
def projects(request: SignedInRequest) -> HttpResponse:
    form = ProjectForm(submitted(request))
    if form.is_valid():
        return redirect(create_project(name=form.cleaned_data["name"], by=request.user))
    return render(request, "administration/projects.html", {"projects": Project.objects.all(), "form": form})


@administrators
@require_POST
def shelve(request: SignedInRequest, project_id: int) -> HttpResponse:
    project = get_object_or_404(Project, pk=project_id)
    if submitted(request, "archive"):
        paused = archive(project=project, by=request.user)
        also = f", and {counted(paused, 'job')} paused" if paused else ""
        messages.success(request, f"{project} is archived{also}.")
    elif submitted(request, "reopen"):
        reopen(project=project, by=request.user)
        messages.success(request, f"{project} is open again. Its paused jobs wait until someone resumes them.")
    return redirect("administration:projects")


class DeletionForm(forms.Form):
    name = forms.CharField(label="To confirm, type the project's name", widget=forms.TextInput({"autocomplete": "off"}))


@administrators
def delete(request: SignedInRequest, project_id: int) -> HttpResponse:
    project, form = get_object_or_404(Project, pk=project_id), DeletionForm(submitted(request))
    if form.is_valid():
        try:
            deletion.delete_project(project=project, typed_name=form.cleaned_data["name"], by=request.user)
        except UserError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, f"{project} is deleted.")
            return redirect("administration:projects")
    context = {"doomed": project, "contents": deletion.contents(project), "form": form}
    return render(request, "administration/delete.html", context, status=400 if form.errors else 200)


@administrators
@never_cache
def accounts(request: SignedInRequest) -> HttpResponse:
    words = clean_text(request.GET.get("who", "")).strip()
    found = standing.accounts().filter(Q(name__icontains=words) | Q(email__icontains=words)).order_by("name", "pk")
    links = live_links().filter(purpose__in=OWN).select_related("user").order_by("-created_at")
    context = {
        "words": words,
        "page": Paginator(found, ROWS_A_PAGE).get_page(request.GET.get("page")),
        "links": links[:ROWS_A_PAGE],
    }
    return render(request, "administration/accounts.html", context)


@administrators
@require_POST
@never_cache
def account(request: SignedInRequest, user_id: UUID) -> HttpResponse:
    user, change = get_object_or_404(standing.accounts(), pk=user_id), request.POST.get("change")
    if change == "reset" and user.email and user.is_active:
        address = reset_address(issue_reset_link(user=user, by=request.user))
        return render(request, "administration/reset_link.html", {"person": user, "address": address})
    if change not in standing.CHANGES:
        raise Http404
    standing.change_standing(user=user, change=change, by=request.user)
    messages.success(request, f"Saved the account of {user}.")
    return redirect("administration:accounts")


@administrators
@require_POST
def withdraw(request: SignedInRequest, link_id: UUID) -> HttpResponse:
    revoke(get_object_or_404(live_links(), pk=link_id, purpose__in=OWN), by=request.user)
    messages.success(request, "That link no longer works.")
    return redirect("administration:accounts")
