"""An outside researcher's pages. They have an account and no role in the project, so these are all that they reach."""

from uuid import UUID

from django.contrib.auth import login
from django.db import transaction
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from experiments.reports.downloads import download
from experiments.reports.on_page import shown_sections
from simulacra_site.accounts.access import SignedInRequest, public, signed_in
from simulacra_site.accounts.forms import NewAccountForm
from simulacra_site.accounts.models import User
from simulacra_site.errors import UserError
from simulacra_site.jobs.control import cancel
from simulacra_site.pages.forms import submitted
from simulacra_site.privacy.bank import asking, grants
from simulacra_site.privacy.bank.forms import ApplicationForm, FixedForm, QuestionsForm
from simulacra_site.privacy.bank.models import SMALLEST_GROUP, Access, Bank, Request, Tier
from simulacra_site.privacy.bank.results import ENDED, people_in_results, results_for
from simulacra_site.privacy.exports import record_export


def _granted(request: SignedInRequest, access_id: UUID, tier: int) -> Access:
    access = get_object_or_404(request.user.bank_accesses, pk=access_id)
    if not access.reaches(tier):
        raise Http404
    return access


def _own_request(request: SignedInRequest, access_id: UUID, request_id: UUID) -> Request:
    found = get_object_or_404(Request.objects.select_related("run__job"), pk=request_id, access=access_id)
    _granted(request, access_id, found.tier)
    return found


@signed_in
def index(request: SignedInRequest) -> HttpResponse:
    retired = Count("requests", filter=Q(requests__status=Request.Status.RETIRED))
    accesses = request.user.bank_accesses.select_related("bank").annotate(retired=retired).order_by("-created_at")
    return render(request, "bank/mine.html", {"accesses": accesses})


@public
def apply(request: HttpRequest, bank_id: UUID) -> HttpResponse:
    bank = get_object_or_404(Bank, pk=bank_id, is_open=True, project__archived_at=None)
    form = ApplicationForm(submitted(request))
    account = None if isinstance(request.user, User) else NewAccountForm(submitted(request))
    if form.is_valid() and (account is None or account.is_valid()):
        answers = {name: value for name, value in form.cleaned_data.items() if name != "agreed"}
        try:
            with transaction.atomic():
                user = User.objects.create_user(**account.cleaned_data) if account else request.user
                assert isinstance(user, User)
                access = grants.apply(bank=bank, user=user, **answers)
            if account:
                login(request, user)
            return redirect(access)
        except UserError as error:
            form.add_error(None, str(error))
    return render(request, "bank/apply.html", {"bank": bank, "form": form, "account": account})


@signed_in
def desk(request: SignedInRequest, access_id: UUID) -> HttpResponse:
    access = get_object_or_404(request.user.bank_accesses, pk=access_id)
    context = {"access": access, "spent": grants.spent(access), "requests": access.requests.select_related("run__job")}
    return render(request, "bank/desk.html", context)


@signed_in
def ask(request: SignedInRequest, access_id: UUID, tier: int) -> HttpResponse:
    access = _granted(request, access_id, tier)
    form = FixedForm(submitted(request), access.bank) if tier == Tier.FIXED else QuestionsForm(submitted(request))
    if form.is_valid():
        try:
            if tier == Tier.FIXED:
                return redirect(asking.ask_fixed(access=access, **form.cleaned_data))
            return redirect(asking.ask_questions(access=access, tier=tier, **form.cleaned_data))
        except UserError as error:
            form.add_error(None, str(error))
    context = {"access": access, "form": form, "tier": Tier(tier), "spent": grants.spent(access)}
    return render(request, "bank/ask.html", context)


@signed_in
def result(request: SignedInRequest, access_id: UUID, request_id: UUID) -> HttpResponse:
    """Shows nothing of the job's own messages, which can name a participant."""
    found = _own_request(request, access_id, request_id)
    job = found.run.job if found.run else None
    if job and submitted(request, "stop"):
        cancel(job)
        return redirect(found)
    sections = shown_sections(results_for(found), downloads=f"{found.get_absolute_url()}files/", link=lambda _: "")
    context = {
        "found": found,
        "job": job,
        "has_ended": job and job.status in ENDED,
        "condition": found.run and found.run.conditions.select_related("model__endpoint").first(),
        "sections": sections,
        "smallest": SMALLEST_GROUP,
    }
    return render(request, "bank/request.html", context)


@signed_in
def file(request: SignedInRequest, access_id: UUID, request_id: UUID, name: str) -> HttpResponse:
    found = _own_request(request, access_id, request_id)
    response = download(results_for(found), name, prefix="agent-bank")
    what, subjects = people_in_results(found)
    record_export(project=found.access.bank.project, by=request.user, what=f"{name} from {what}", subjects=subjects)
    return response
