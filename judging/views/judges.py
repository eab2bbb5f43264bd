"""The pool and its panels, and what a researcher can do about one judge."""

from collections import defaultdict
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from judging.board import board_of
from judging.conflicts import waive
from judging.forms import DrawForm, PeopleForm, ReasonForm, RecruitingForm, RemovalForm
from judging.models import Judge, Seat, Side, Study, Waiver
from judging.notices import failed_notices, invite
from judging.panels import active_judges, conflicts_of, draw_panels, fill_seats, replace_judge
from judging.pool import add_judge, exclude_judge, include_judge, link_path, renew_link, require_room
from judging.qualification import allow_more_attempts
from judging.recruiting import recruiting_path, renew_recruiting_link, set_up_recruiting
from judging.seats import remove_judge
from judging.views.lookup import refusal_as_message, refusal_in, study_of
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.mail import mail_is_set_up
from simulacra_site.accounts.models import Role
from simulacra_site.pages.forms import submitted
from simulacra_site.text import counted


@allow(Role.RESEARCHER)
def pool(request: ProjectRequest, study_id: UUID) -> HttpResponse:
    study, by = study_of(request, study_id), request.user
    people = PeopleForm(submitted(request, "add"), study)
    draw = DrawForm(submitted(request, "draw"), initial={"seed": study.seed, "per_side": study.per_side})
    recruiting = RecruitingForm(submitted(request, "recruit"), initial={"completion_code": study.completion_code})
    if people.is_valid():
        with refusal_in(people):
            side, accounts = people.cleaned_data["side"], people.cleaned_data.get("accounts", ())
            require_room(study, len(people.cleaned_data["people"]) + len(accounts))
            for name, email in people.cleaned_data["people"]:
                add_judge(study=study, by=by, name=name, email=email, side=side)
            for user in accounts:
                add_judge(study=study, by=by, user=user, side=side)
            return redirect(request.path)
    if draw.is_valid():
        with refusal_in(draw):
            draw_panels(study=study, by=by, **draw.cleaned_data)
            messages.success(request, "The panels are drawn.")
            return redirect(study)
    if recruiting.is_valid():
        with refusal_in(recruiting):
            set_up_recruiting(study=study, by=by, **recruiting.cleaned_data)
            messages.success(request, "Saved.")
            return redirect(request.path)

    judges = active_judges(study)
    panels: dict[object, dict[str, list[Judge | None]]] = defaultdict(lambda: {side: [] for side in Side.values})
    cases, everyone = study.cases.in_bulk(), study.judges.in_bulk()
    seats = Seat.objects.filter(case__study=study, is_shadow=False).order_by("case__name", "place")
    for case, side, seated in seats.values_list("case", "side", "judge"):
        panels[cases[case]][side].append(everyone.get(seated))
    context = {
        "study": study,
        "can_change": study.status in (Study.Status.DRAFT, Study.Status.OPEN),
        "judges": [(judge, _address(request, judge)) for judge in judges],
        "conflicts": conflicts_of(study, judges),
        "waivers": Waiver.objects.filter(judge__study=study).select_related("judge", "case", "waived_by"),
        "panels": dict(panels),
        "has_empty_seats": any(None in seated for sides in panels.values() for seated in sides.values()),
        "people": people,
        "draw": draw,
        "recruiting": recruiting,
        "recruiting_address": _recruiting_address(request, study),
        "mail_is_set_up": mail_is_set_up(),
        "links_are_local": _is_local(_site(request)),
        "failed_notices": failed_notices(study),
    }
    return render(request, "judging/judges.html", context)


def _is_local(address: str) -> bool:
    return urlsplit(address).hostname in ("127.0.0.1", "localhost", "::1")


def _site(request: ProjectRequest) -> str:
    """The public address if there is one, even for a researcher who sits at the server."""
    return request.build_absolute_uri("/").rstrip("/") if _is_local(settings.BASE_URL) else settings.BASE_URL


def _recruiting_address(request: ProjectRequest, study: Study) -> str:
    if study.recruiting_link_id is None:
        return ""
    # Prolific puts each participant's id in place of this.
    return _site(request) + recruiting_path(study) + "?PROLIFIC_PID={{%PROLIFIC_PID%}}"


def _address(request: ProjectRequest, judge: Judge) -> str:
    return _site(request) + link_path(judge) if judge.link_id and not judge.left_at else ""


@allow(Role.RESEARCHER)
@require_POST
def pool_act(request: ProjectRequest, study_id: UUID) -> HttpResponse:
    study, by = study_of(request, study_id), request.user
    with refusal_as_message(request):
        if "fill" in request.POST:
            messages.success(request, f"Filled {counted(fill_seats(study=study, by=by), 'seat')}.")
        elif "invite" in request.POST:
            job = invite(study, [judge for judge in active_judges(study) if judge.side], by=by)
            messages.info(request, f"Sending {counted(job.total, 'e-mail')}." if job else "Nobody can be e-mailed.")
        elif "renew" in request.POST:
            renew_recruiting_link(study=study, by=by)
            messages.success(request, "The recruiting link is new, and the old one no longer works.")
        for conflict in conflicts_of(study):
            if request.POST.get("waive") == conflict.id:
                waive(conflict=conflict, reason=request.POST.get("reason", ""), by=by)
                messages.success(request, "The waiver is recorded, and the report will print it.")
    return redirect("studies:judges", request.project.pk, study.pk)


@allow(Role.RESEARCHER)
def judge(request: ProjectRequest, study_id: UUID, judge_id: UUID) -> HttpResponse:
    study, by = study_of(request, study_id), request.user
    judge = get_object_or_404(study.judges, pk=judge_id)
    removal = RemovalForm(submitted(request, "remove"), judge)
    exclusion = ReasonForm(submitted(request, "exclude"), prefix="exclusion")
    if removal.is_valid():
        with refusal_in(removal):
            messages.success(request, _remove(request, judge, **removal.cleaned_data))
            return redirect("studies:judges", request.project.pk, study.pk)
        judge.refresh_from_db()
    elif exclusion.is_valid():
        with refusal_in(exclusion):
            exclude_judge(judge=judge, reason=exclusion.cleaned_data["reason"], by=by)
            return redirect(request.path)
    elif request.method == "POST" and not removal.is_bound and not exclusion.is_bound:
        with refusal_as_message(request):
            _small_act(request, judge)
        return redirect("studies:judges", request.project.pk, study.pk) if judge.left_at else redirect(request.path)
    context = {
        "study": study,
        "judge": judge,
        "address": _address(request, judge),
        "standing": next(each for each in board_of(study).standings if each.judge == judge),
        "seats": judge.seats.select_related("case").order_by("case__name"),
        "attempts": judge.attempts.select_related("seat__case").order_by("created_at"),
        "removal": removal,
        "exclusion": exclusion,
        "mail_is_set_up": mail_is_set_up(),
    }
    return render(request, "judging/judge.html", context)


def _remove(request: ProjectRequest, judge: Judge, reason: str, successor: Judge | None, name: str, email: str) -> str:
    if successor is None and (name or email):
        successor = add_judge(study=judge.study, by=request.user, name=name, email=email, side=judge.side)
    if successor is None:
        freed = remove_judge(judge=judge, reason=reason, by=request.user)
        return f"{judge} has left, and {counted(len(freed), 'seat')} can be filled."
    filled = replace_judge(judge=judge, successor=successor, reason=reason, by=request.user)
    return f"{successor} has taken over {counted(filled, 'seat')}. Send them their link."


def _small_act(request: ProjectRequest, judge: Judge) -> None:
    by = request.user
    if "drop" in request.POST and judge.study.status == Study.Status.DRAFT:
        remove_judge(judge=judge, reason="Taken out of the pool before opening.", by=by)
    elif "renew" in request.POST:
        renew_link(judge=judge, by=by)
        messages.success(request, "The link is new, and the old one no longer works.")
    elif "invite" in request.POST and invite(judge.study, [judge], by=by):
        messages.success(request, f"Sending the link to {judge.email}.")
    elif "include" in request.POST:
        include_judge(judge=judge, by=by)
    elif "attempts" in request.POST:
        for seat in judge.seats.filter(attempts_left=0, qualified_at=None):
            allow_more_attempts(seat=seat, by=by)
        messages.success(request, f"{judge} can try again.")
