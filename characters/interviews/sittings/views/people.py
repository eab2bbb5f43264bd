"""Inviting people, and looking after one person's interview."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from characters.interviews.access import replace_link
from characters.interviews.sittings import invitations
from characters.interviews.sittings.board import STAGES, staged, strata_of, with_progress
from characters.interviews.sittings.conversation import end_early
from characters.interviews.sittings.forms import InviteeForm, InviteesForm
from characters.interviews.sittings.invitee_files import read_invitees
from characters.interviews.sittings.models import Mishap, Recording, Round, Sitting
from characters.interviews.sittings.quotas import free_place
from characters.interviews.sittings.views.rounds import round_of
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.mail import mail_is_set_up
from simulacra_site.accounts.models import Role
from simulacra_site.errors import UserError
from simulacra_site.pages.forms import submitted
from simulacra_site.tables.limits import MOST_BYTES
from simulacra_site.tables.numbers import tidy
from simulacra_site.text import counted

MISHAPS_SHOWN = 100


@allow(Role.RESEARCHER)
def invite(request: ProjectRequest, round_id: UUID) -> HttpResponse:
    round, can_mail = round_of(request, round_id), mail_is_set_up()
    one = InviteeForm(submitted(request, "one"), can_mail=can_mail, prefix="one")
    files = request.FILES if "many" in request.POST else None
    many = InviteesForm(submitted(request, "many"), files, can_mail=can_mail, prefix="many")
    form = many if many.is_bound else one
    if form.is_valid():
        given = dict(form.cleaned_data)
        mail = given.pop("mail", False)
        try:
            if file := given.get("file"):
                people, notes = read_invitees(file.read(MOST_BYTES + 1), file.name)
            else:
                typed: dict[str, Any] = {name: tidy(text) for name, text in given.items()}
                people, notes = [invitations.Invitee(**typed)], []
            _invite(request, round, people, notes, mail=mail)
        except UserError as error:
            form.add_error(None, str(error))
        else:
            return redirect(round)
    context = {"round": round, "one": one, "many": many, "strata": strata_of(round), "mail_is_set_up": can_mail}
    return render(request, "interviews/invite.html", {**context, "links_are_local": invitations.links_are_local()})


def _invite(
    request: ProjectRequest, round: Round, people: list[invitations.Invitee], notes: list[str], *, mail: bool
) -> None:
    sittings, passed_over = invitations.invite(round, people)
    if not sittings:
        raise UserError("Nobody was invited: everyone here has an invitation in this project already.")
    job = invitations.mail_links(round, sittings, by=request.user) if mail else None
    limited = {stratum.casefold() for stratum in round.quotas.values_list("stratum", flat=True)}
    unlimited = sum(sitting.stratum.casefold() not in limited for sitting in sittings) if limited else 0
    said = [
        f"Invited {counted(len(sittings), 'person', 'people')}.",
        f"Sending {counted(job.total, 'message')}." if job else "Copy or download their links, and send them.",
        f"Passed over {passed_over:,} who had an invitation already." if passed_over else "",
        f"No quota covers {unlimited:,} of them; check how their stratum is spelt." if unlimited else "",
    ]
    messages.success(request, " ".join(filter(None, [*said, *notes[:8]])))


@allow(Role.RESEARCHER)
def links(request: ProjectRequest, round_id: UUID) -> HttpResponse:
    table = invitations.links_table(round_of(request, round_id))
    record_event("links downloaded", project=request.project, actor=request.user, target=round_id)
    return HttpResponse(table, "text/csv", headers={"Content-Disposition": 'attachment; filename="links.csv"'})


@allow(Role.RESEARCHER)
def detail(request: ProjectRequest, sitting_id: UUID) -> HttpResponse:
    round = get_object_or_404(Round, project=request.project, sittings=sitting_id)
    sitting = with_progress(staged(round)).get(pk=sitting_id)
    if request.method == "POST":
        try:
            messages.success(request, _act(request, sitting))
        except UserError as error:
            messages.error(request, str(error))
        return redirect(request.path)
    kept = Recording.objects.filter(turn__sitting=sitting, turn__state="answered").exclude(audio=None)
    context = {
        "round": round,
        "sitting": sitting,
        "stages": STAGES,
        "link": invitations.link_of(sitting.participant),
        "mishaps": Mishap.objects.filter(turn__sitting=sitting).select_related("turn")[:MISHAPS_SHOWN],
        "recordings": kept.select_related("turn").defer("audio"),
        "mail_is_set_up": mail_is_set_up(),
    }
    return render(request, "interviews/sitting.html", context)


def _act(request: ProjectRequest, sitting: Sitting) -> str:
    if "replace" in request.POST:
        replace_link(sitting.participant, by=request.user)
        return "The old link no longer works. Send them the new one."
    if "free" in request.POST:
        free_place(sitting)
        return "Their place is free for someone else."
    if "end" in request.POST:
        end_early(sitting, keep_draft=False)
        return "The interview is ended, and its transcript waits for a reviewer."
    if "mail" in request.POST and invitations.mail_links(sitting.round, [sitting], by=request.user):
        return "Their link is being sent."
    raise UserError("Nothing was sent. That needs a mail server, and an address for them.")


@allow(Role.RESEARCHER)
@never_cache
def recording(request: ProjectRequest, recording_id: UUID) -> HttpResponse:
    theirs = {"turn__sitting__round__project": request.project, "turn__sitting__participant__state": "active"}
    kept = get_object_or_404(Recording.objects.exclude(audio=None), pk=recording_id, turn__state="answered", **theirs)
    record_event(
        "recording heard", project=request.project, actor=request.user, target=kept.turn.sitting.participant_id
    )
    return HttpResponse(bytes(kept.audio or b""), "audio/wav")
