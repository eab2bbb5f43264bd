"""The researcher's pages: surveys, a new one, its board and its consent form."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from experiments.reports.downloads import attachment
from experiments.waves import board as boards
from experiments.waves import mailing, surveys
from experiments.waves.forms import ConsentWordingForm, SurveyForm, WhoForm
from experiments.waves.models import Survey
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.mail import mail_is_set_up
from simulacra_site.accounts.models import Role
from simulacra_site.errors import UserError
from simulacra_site.llm.defaults import default_chat_model
from simulacra_site.pages.forms import submitted
from simulacra_site.text import counted


def _survey(request: ProjectRequest, survey_id: UUID) -> Survey:
    return get_object_or_404(request.project.surveys, pk=survey_id)


@allow(Role.RESEARCHER)
def index(request: ProjectRequest) -> HttpResponse:
    listed = request.project.surveys.annotate(
        people=Count("enrolments"), first=Count("enrolments__first_done_at"), second=Count("enrolments__second_done_at")
    )
    return render(request, "waves/index.html", {"surveys": listed.order_by("-created_at")})


@allow(Role.RESEARCHER)
def new(request: ProjectRequest) -> HttpResponse:
    form = SurveyForm(submitted(request), project=request.project)
    if form.is_valid():
        name, gap_days = form.cleaned_data["name"], form.cleaned_data["gap_days"]
        try:
            with transaction.atomic():
                survey = surveys.create_survey(
                    project=request.project, name=name, parts=form.parts(), gap_days=gap_days, by=request.user
                )
                _say(request, surveys.add_participants(survey, form.participants()))
            return redirect(survey)
        except UserError as error:
            form.add_error(None, str(error))
    return render(request, "waves/new.html", {"form": form})


def _say(request: ProjectRequest, added: surveys.Added) -> None:
    (messages.warning if added.left_out else messages.success)(request, str(added))


@allow(Role.RESEARCHER)
def board(request: ProjectRequest, survey_id: UUID) -> HttpResponse:
    survey = _survey(request, survey_id)
    rows = boards.rows_of(survey)
    shown = _shown(request, rows)
    unconsented = sum(each.standing in ("no-consent", "declined") for each in rows)
    context = {
        "survey": survey,
        "parts": survey.parts.only("title", "instrument", "options", "survey"),
        "people": len(rows),
        "first": sum(each.enrolment.first_done_at is not None for each in rows),
        "second": sum(each.enrolment.second_done_at is not None for each in rows),
        "tally": boards.tally(survey, rows),
        "show": request.GET.get("show", "") if shown is not rows else "",
        "page": Paginator(shown, 50).get_page(request.GET.get("page")),
        "lacks_form": unconsented if survey.form is None else 0,
        "to_remind_by_hand": sum(each.standing == "due" and not _is_mailed(each) for each in rows),
        "mail_is_set_up": mail_is_set_up(),
        "uninvited": mailing.awaited("invited_at").filter(survey=survey).count(),
        "stopped_mailings": mailing.stopped_mailings(survey),
        "who": WhoForm(project=request.project),
    }
    return render(request, "waves/board.html", context)


def _shown(request: ProjectRequest, rows: list[boards.Row]) -> list[boards.Row]:
    wanted = request.GET.get("show")
    return [each for each in rows if each.standing == wanted] if wanted in boards.STANDINGS else rows


def _is_mailed(row: boards.Row) -> bool:
    return row.enrolment.reminded_at is not None or (mail_is_set_up() and bool(row.enrolment.participant.email))


@allow(Role.RESEARCHER)
@require_POST
def act(request: ProjectRequest, survey_id: UUID) -> HttpResponse:
    survey = _survey(request, survey_id)
    if "invite" in request.POST:
        messages.success(request, f"Sending {counted(mailing.invite(survey, by=request.user), 'invitation')}.")
    elif "add" in request.POST and (who := WhoForm(request.POST, project=request.project)).is_valid():
        _say(request, surveys.add_participants(survey, who.participants()))
    elif {"open", "close"} & request.POST.keys():
        surveys.set_open(survey, is_open="open" in request.POST)
    return redirect(survey)


@allow(Role.RESEARCHER)
def consent_form(request: ProjectRequest, survey_id: UUID) -> HttpResponse:
    survey = _survey(request, survey_id)
    initial = {
        "wording": survey.form.wording if survey.form else surveys.suggested_wording(),
        "endpoints": survey.form.endpoints if survey.form else [default_chat_model().endpoint_id],
    }
    form = ConsentWordingForm(submitted(request), initial=initial)
    if form.is_valid():
        try:
            saved = surveys.save_consent_form(survey, by=request.user, **form.cleaned_data)
            messages.success(request, f"Those who have no consent yet will be shown version {saved.number}.")
            return redirect(survey)
        except UserError as error:
            form.add_error("wording", str(error))
    return render(request, "waves/consent_form.html", {"survey": survey, "form": form})


@allow(Role.RESEARCHER)
def links(request: ProjectRequest, survey_id: UUID) -> HttpResponseBase:
    return attachment([boards.links_file(_shown(request, boards.rows_of(_survey(request, survey_id))))], "links.csv")


@allow(Role.RESEARCHER)
def answers(request: ProjectRequest, survey_id: UUID) -> HttpResponseBase:
    return attachment([boards.answers_file(_survey(request, survey_id))], "answers.csv")
