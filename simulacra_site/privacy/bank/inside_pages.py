"""The lab's side of the bank. Administrators set it up and grant access; researchers review questions."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings as site
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from simulacra_site.accounts.access import ProjectRequest, Rule, allow, even_if_archived
from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.mail import mail_is_set_up, send_mail
from simulacra_site.accounts.models import Role
from simulacra_site.errors import UserError
from simulacra_site.pages.forms import submitted
from simulacra_site.privacy.bank import asking, cohorts, grants
from simulacra_site.privacy.bank.forms import BankForm, ConsentForm, GrantForm, NoteForm
from simulacra_site.privacy.bank.models import Access, Bank, Request
from simulacra_site.privacy.choices import record_bank_consent
from simulacra_site.privacy.fields import recorded_for

USUAL_GRANT = timedelta(days=180)
REQUESTS_SHOWN = 50

administrators_here = Rule(roles=frozenset({Role.RESEARCHER}), needs_administrator=True)


@allow(Role.RESEARCHER)
def index(request: ProjectRequest) -> HttpResponse:
    context: dict[str, Any] = {}
    if bank := Bank.objects.filter(project=request.project).first():
        requests = Request.objects.filter(access__bank=bank).select_related("access", "run")
        context = {
            "bank": bank,
            "address": site.BASE_URL + bank.get_absolute_url(),
            "tiers": cohorts.reach_by_tier(bank),
            "accesses": [(each, grants.spent(each)) for each in bank.accesses.all()],
            "proposed": requests.filter(status=Request.Status.PROPOSED),
            "requests": requests.exclude(status=Request.Status.PROPOSED)[:REQUESTS_SHOWN],
        }
    return render(request, "bank/index.html", context)


@administrators_here
def settings(request: ProjectRequest) -> HttpResponse:
    with transaction.atomic():
        # So that no cohort is formed while the strata change.
        Bank.objects.select_for_update(no_key=True).filter(project=request.project).first()
        form = BankForm(submitted(request), request.project)
        if form.is_valid():
            bank = form.save()
            record_event("bank set up", project=request.project, actor=request.user, target=bank.pk)
            return redirect("banking:index", request.project.pk)
    return render(request, "bank/form.html", {"form": form, "title": "Set up the agent bank", "button": "Save"})


@allow(Role.RESEARCHER)
def consent(request: ProjectRequest) -> HttpResponse:
    form = ConsentForm(submitted(request), request.project)
    if form.is_valid():
        people = form.cleaned_data.pop("numbers")
        recorded = record_bank_consent(people=people, by=request.user, **form.cleaned_data)
        messages.success(request, recorded_for(recorded, of=len(people)))
        return redirect("banking:index", request.project.pk)
    context = {"form": form, "title": "Record consent given elsewhere", "button": "Record"}
    return render(request, "bank/form.html", context)


@administrators_here
@even_if_archived
def decide(request: ProjectRequest, access_id: UUID) -> HttpResponse:
    access = get_object_or_404(Access, pk=access_id, bank__project=request.project)
    until = timezone.localdate(access.expires_at or timezone.now() + USUAL_GRANT)
    initial = {"tier": access.tier or access.wanted, "until": until, "limit": access.limit, "note": access.note}
    form, refusal = GrantForm(submitted(request, "grant"), initial=initial), NoteForm(submitted(request, "refuse"))
    if form.is_valid():
        grants.grant(access=access, expires_at=form.cleaned_data.pop("until"), by=request.user, **form.cleaned_data)
    elif refusal.is_valid():
        grants.refuse(access=access, by=request.user, **refusal.cleaned_data)
    else:
        return render(request, "bank/decide.html", {"access": access, "form": form, "spent": grants.spent(access)})
    return _tell(request, access, "your access", access.get_absolute_url())


@allow(Role.RESEARCHER)
def review(request: ProjectRequest, request_id: UUID) -> HttpResponse:
    proposal = get_object_or_404(Request, pk=request_id, access__bank__project=request.project)
    form = NoteForm(submitted(request))
    if form.is_valid():
        try:
            asking.review(request=proposal, approve="approve" in request.POST, by=request.user, **form.cleaned_data)
            return _tell(request, proposal.access, "your questions", proposal.get_absolute_url())
        except UserError as error:
            proposal.refresh_from_db()
            messages.error(request, str(error))
    return render(request, "bank/review.html", {"proposal": proposal, "form": form})


def _tell(request: ProjectRequest, access: Access, about: str, page: str) -> HttpResponse:
    told = f"{access.name} sees it on signing in."
    if mail_is_set_up() and access.user.email:
        try:
            body = f"There is a decision on {about}. Sign in to read it:\n\n{site.BASE_URL}{page}\n"
            send_mail(to=access.user.email, subject=f"{access.bank}: a decision on {about}", body=body)
            told = f"{access.name} has been told by e-mail."
        except UserError as error:
            messages.warning(request, str(error))
    messages.success(request, f"The decision is saved. {told}")
    return redirect("banking:index", request.project.pk)
