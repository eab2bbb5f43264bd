"""A participant's private pages. Their link is all that opens them."""

import tempfile
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from characters.interviews.access import participant_with, replace_link
from characters.interviews.models import Participant
from simulacra_site.accounts.access import public
from simulacra_site.pages.forms import submitted
from simulacra_site.privacy import choices, withdrawal
from simulacra_site.privacy.archive import write_archive
from simulacra_site.privacy.fields import EndpointsField
from simulacra_site.privacy.held import held_about, material_of, still_to_repeat
from simulacra_site.privacy.uses import lines_of, other_work, uses_of

USES_A_PAGE = 20
LINES_A_PAGE = 100


class EndpointsForm(forms.Form):
    endpoints = EndpointsField(label="Where your material may be sent")

    def __init__(self, data: Any, allowed: list[UUID]) -> None:
        super().__init__(data, initial={"endpoints": allowed})
        self.fields["endpoints"].queryset = choices.offered_endpoints(allowed)  # type: ignore[attr-defined]


class BankForm(forms.Form):
    tier = forms.TypedChoiceField(
        label="Researchers outside the lab", coerce=int, choices=choices.BANK_CHOICES, widget=forms.RadioSelect
    )


class WithdrawalForm(forms.Form):
    understood = forms.BooleanField(
        label="I understand that this cannot be undone.", error_messages={"required": "Tick the box to go on."}
    )


def _still_here(token: str) -> Participant:
    participant = participant_with(token)
    if participant.state == Participant.State.WITHDRAWN:
        raise Http404
    return participant


@public
@never_cache
def page(request: HttpRequest, token: str) -> HttpResponse:
    participant = participant_with(token)
    context: dict[str, Any] = {"participant": participant, "token": token, "exports": participant.exports.count()}
    if participant.state == Participant.State.WITHDRAWN:
        return render(request, "privacy/withdrawn.html", context)
    consent, in_bank = participant.consents.first(), participant.bank_consents.first()
    endpoints = EndpointsForm(submitted(request, "send"), consent.endpoints if consent else [])
    bank = BankForm(submitted(request, "bank"), initial={"tier": in_bank.tier if in_bank else 0})
    if done := _act(request, participant, endpoints, bank):
        messages.success(request, done)
        return redirect("privacy:page", token)
    if submitted(request, "link"):
        messages.success(request, "Your old link no longer works. Keep the address of this page: it is your new one.")
        return redirect("privacy:page", replace_link(participant))
    context |= {
        "consent": consent,
        "endpoints": endpoints,
        "bank": bank if in_bank or hasattr(participant.project, "bank") else None,
        "held": [(name, number) for name, rows in held_about(participant).items() if (number := rows.count())],
        "page": Paginator(uses_of(participant), USES_A_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "privacy/page.html", context)


def _act(request: HttpRequest, participant: Participant, endpoints: EndpointsForm, bank: BankForm) -> str:
    if submitted(request, "pause") or submitted(request, "resume"):
        withdrawal.set_paused(participant=participant, paused="pause" in request.POST, by=None)
        return "You have paused." if "pause" in request.POST else "You have resumed."
    if endpoints.is_valid():
        choices.choose_endpoints(participant=participant, endpoints=list(endpoints.cleaned_data["endpoints"]))
    elif bank.is_valid():
        choices.choose_bank_tier(participant=participant, tier=bank.cleaned_data["tier"])
    else:
        return ""
    return "Your choice is saved."


@public
@never_cache
def held(request: HttpRequest, token: str) -> HttpResponse:
    participant = _still_here(token)
    # Rereading the first wave would raise their agreement with themselves, which every score is divided by.
    to_repeat = still_to_repeat(participant)
    context = {
        **material_of(participant, but_answers_to=to_repeat),
        "answers_wait": participant.answers.filter(instrument__in=to_repeat).exists(),
        "token": token,
        "work": other_work(participant),
        "exports": participant.exports.select_related("taken_by"),
    }
    return render(request, "privacy/held.html", context)


@public
@never_cache
def use(request: HttpRequest, token: str, use_id: UUID) -> HttpResponse:
    participant = _still_here(token)
    found = next((each for each in uses_of(participant) if each.id == use_id), None)
    if found is None:
        raise Http404
    lines = Paginator(lines_of(participant, found), LINES_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "privacy/use.html", {"token": token, "use": found, "page": lines})


@public
@never_cache
def download(request: HttpRequest, token: str) -> HttpResponseBase:
    participant = _still_here(token)
    # The response closes it. It has no name on disk, so nothing is left behind.
    file = tempfile.TemporaryFile()  # noqa: SIM115
    write_archive(participant, file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename="my-data.zip")


@public
@never_cache
def withdraw(request: HttpRequest, token: str) -> HttpResponse:
    participant, form = participant_with(token, to_withdraw=True), WithdrawalForm(submitted(request))
    if form.is_valid():
        withdrawal.withdraw(participant=participant)
    if form.is_valid() or participant.state == Participant.State.WITHDRAWN:
        return redirect("privacy:page", token)
    context = {"token": token, "form": form, "exports": participant.exports.count()}
    return render(request, "privacy/withdraw.html", context)
