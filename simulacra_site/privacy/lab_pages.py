"""A researcher's pages: who has paused or withdrawn, which exports hold them, and acting for someone who asks."""

import re
from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from characters.interviews.access import replace_link, token_of
from characters.interviews.models import Participant
from simulacra_site.accounts.access import ProjectRequest, allow, even_if_archived
from simulacra_site.accounts.models import Project, Role
from simulacra_site.llm.models import Endpoint
from simulacra_site.pages.forms import submitted
from simulacra_site.privacy import choices, withdrawal
from simulacra_site.privacy.fields import EndpointsField, PeopleForm, recorded_for
from simulacra_site.privacy.models import Export, Withdrawal
from simulacra_site.privacy.uses import awaiting_release, release, uses_of
from simulacra_site.text import clean_text, counted

PEOPLE_SHOWN = 10


class WithdrawalForm(forms.Form):
    number = forms.IntegerField(label="To confirm, type their number")

    def __init__(self, data: object, participant: Participant) -> None:
        super().__init__(data)  # type: ignore[arg-type]
        self.participant = participant

    def clean_number(self) -> int:
        if self.cleaned_data["number"] != self.participant.number:
            raise forms.ValidationError(f"This is {self.participant}. Nothing was erased.")
        return self.participant.number


class ConsentForm(PeopleForm):
    endpoints = EndpointsField(
        label="Endpoints that may see their material", help_text="These replace any that were recorded before."
    )

    def __init__(self, data: Any, project: Project, **options: Any) -> None:
        super().__init__(data, project, **options)
        self.fields["endpoints"].queryset = choices.offered_endpoints([])  # type: ignore[attr-defined]


def _matching(project: Project, words: str) -> QuerySet[Participant]:
    number = re.fullmatch(r"(?:participant\s*)?([0-9]{1,9})", words, re.IGNORECASE)
    if number:
        return project.participants.filter(Q(number=number[1]) | Q(code=words))
    return project.participants.filter(Q(name__icontains=words) | Q(email__icontains=words) | Q(code__icontains=words))


@allow(Role.RESEARCHER)
def index(request: ProjectRequest) -> HttpResponse:
    withdrawals = Withdrawal.objects.filter(participant__project=request.project).select_related("participant")
    exports = Export.objects.filter(project=request.project).select_related("taken_by").annotate(size=Count("people"))
    words = clean_text(request.GET.get("who", "")).strip()
    found = _matching(request.project, words).exclude(state=Participant.State.WITHDRAWN)
    context = {
        "words": words,
        "people": found[:PEOPLE_SHOWN],
        "more_people": max(found.count() - PEOPLE_SHOWN, 0),
        "withdrawals": withdrawals.annotate(exports=Count("participant__exports")).order_by("-created_at"),
        "uncompacted": withdrawals.filter(compacted_at=None).exists(),
        "paused": request.project.participants.filter(state=Participant.State.PAUSED),
        "page": Paginator(exports.order_by("-created_at"), 30).get_page(request.GET.get("page")),
    }
    return render(request, "privacy/index.html", context)


@allow(Role.RESEARCHER)
def record(request: ProjectRequest) -> HttpResponse:
    form = ConsentForm(submitted(request), request.project, initial={"numbers": request.GET.get("numbers")})
    if form.is_valid():
        people = form.cleaned_data.pop("numbers")
        recorded = choices.record_consent_for(people=people, by=request.user, **form.cleaned_data)
        messages.success(request, recorded_for(recorded, of=len(people)))
        return redirect("consent:index", request.project.pk)
    return render(request, "privacy/record.html", {"form": form})


@allow(Role.RESEARCHER)
@never_cache
@even_if_archived
def person(request: ProjectRequest, participant_id: UUID) -> HttpResponse:
    participant = get_object_or_404(request.project.participants, pk=participant_id)
    form = WithdrawalForm(submitted(request, "withdraw"), participant)
    if done := _act(request, participant, form):
        messages.success(request, done)
        return redirect("consent:person", request.project.pk, participant.pk)
    consent, gone = participant.consents.first(), Withdrawal.objects.filter(participant=participant).first()
    context = {
        "participant": participant,
        "consent": consent,
        "link": settings.BASE_URL + reverse("privacy:page", args=[token_of(participant)]),
        "endpoints": list(map(choices.described, Endpoint.objects.filter(pk__in=consent.endpoints if consent else ()))),
        "in_bank": participant.bank_consents.first(),
        "withdrawal": gone,
        "runs": request.project.runs.filter(pk__in=gone.runs if gone else ()),
        "exports": participant.exports.select_related("taken_by"),
        "uses": len(uses_of(participant)),
        "waiting": awaiting_release(participant),
        "may_resume": not withdrawal.paused_themselves(participant),
        "form": form,
    }
    return render(request, "privacy/person.html", context, status=400 if form.errors else 200)


def _act(request: ProjectRequest, participant: Participant, form: WithdrawalForm) -> str:
    if form.is_valid():
        withdrawal.withdraw(participant=participant, by=request.user)
        return f"{participant} is withdrawn, and their material is erased."
    if submitted(request, "pause") or submitted(request, "resume"):
        withdrawal.set_paused(participant=participant, paused="pause" in request.POST, by=request.user)
        return f"{participant} is {'paused' if 'pause' in request.POST else 'active again'}."
    if submitted(request, "release"):
        released = release(participant=participant, replies=request.POST.getlist("reply"), by=request.user)
        return f"Released {counted(released, 'reply', 'replies')} to their page."
    if submitted(request, "link"):
        replace_link(participant, by=request.user)
        return "The old link no longer works. Send them the new one."
    if submitted(request, "settle"):
        withdrawal.settle_exports(participant=participant, by=request.user)
        return "The exports are marked as dealt with."
    return ""
