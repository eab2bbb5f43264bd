"""Setting up a survey: its parts, who takes it, and its consent form."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from characters.interviews.models import Answer, Participant
from characters.interviews.participants import hold, record_consent
from characters.interviews.sittings.models import ConsentForm
from characters.interviews.sittings.rounds import agent_terms, checked_wording
from experiments.validation.people import answers_to
from experiments.waves.models import Enrolment, Part, Survey
from experiments.waves.parts import battery_of
from experiments.waves.progress import settle
from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.models import Project, User
from simulacra_site.errors import UserError
from simulacra_site.llm.models import Endpoint
from simulacra_site.text import clean_text, counted

GAP_DAYS = 14
_NO_MODEL = "Nothing that you say is sent to an AI model unless you agree to that later."


@dataclass(frozen=True)
class Added:
    enrolled: int
    # Those who have answered one of its instruments in other words.
    left_out: int

    def __str__(self) -> str:
        reason = (
            f" {counted(self.left_out, 'was', 'were')} left out, having answered another wording of one of its "
            "instruments. To ask them this wording, save it in the library under a new name."
        )
        return f"Added {counted(self.enrolled, 'participant')}.{reason * bool(self.left_out)}"


@transaction.atomic
def create_survey(
    *, project: Project, name: str, parts: Sequence[Part], by: User, gap_days: int | None = GAP_DAYS
) -> Survey:
    """`parts` come from `frozen_part`. With no gap there is one wave."""
    if not parts:
        raise UserError("Choose at least one instrument.")
    battery, times = Counter(each.battery for each in parts).most_common(1)[0]
    if times > 1:
        raise UserError(f"Two of these store their answers as “{battery}”. Choose one of them.")
    survey = Survey.objects.create(project=project, name=clean_text(name), gap_days=gap_days, created_by=by)
    for position, part in enumerate(parts):
        part.survey, part.position, part.title = survey, position, part.title[:200]
    Part.objects.bulk_create(parts)
    record_event("survey made", project=project, actor=by, target=survey.pk)
    return survey


@transaction.atomic
def add_participants(survey: Survey, participants: Iterable[Participant]) -> Added:
    wanted = survey.project.participants.filter(pk__in=[each.pk for each in participants])
    held = wanted.exclude(state=Participant.State.WITHDRAWN).select_for_update(no_key=True).order_by("pk")
    new = {each.pk for each in held} - set(survey.enrolments.values_list("participant", flat=True))
    left_out: set[UUID] = set()
    for part in survey.parts.all():
        battery = battery_of(part)
        stored = Answer.objects.filter(participant__in=new, instrument=part.battery, item__in=battery.questions)
        left_out.update(
            stored.exclude(pk__in=answers_to(battery).filter(participant__in=new)).values_list("participant", flat=True)
        )
    made = Enrolment.objects.bulk_create(Enrolment(survey=survey, participant_id=each) for each in new - left_out)
    settle(survey, made)
    return Added(len(made), len(left_out))


def set_open(survey: Survey, *, is_open: bool) -> None:
    """Closing keeps unfinished answers, so that people can go on if it opens again."""
    Survey.objects.filter(pk=survey.pk).update(is_open=is_open)


def suggested_wording() -> str:
    return (Path(__file__).with_name("data") / "consent.txt").read_text(encoding="utf-8").strip()


@transaction.atomic
def save_consent_form(survey: Survey, *, wording: str, endpoints: Iterable[Endpoint], by: User) -> ConsentForm:
    """For those who have no consent yet. A change makes the next version."""
    last = Survey.objects.select_for_update(no_key=True).get(pk=survey.pk).form
    named = sorted(endpoints, key=lambda each: each.base_url)
    wording, terms, ids = checked_wording(wording), agent_terms(named) or [_NO_MODEL], [each.pk for each in named]
    if last and (last.wording, last.terms, last.endpoints) == (wording, terms, ids):
        return last
    number = last.number + 1 if last else 1
    survey.form = ConsentForm.objects.create(
        number=number, wording=wording, terms=terms, endpoints=ids, keeps_audio=False, author=by
    )
    survey.save(update_fields=["form"])
    record_event("consent form saved", project=survey.project, actor=by, target=survey.pk, detail=f"version {number}")
    return survey.form


@transaction.atomic
def agree(enrolment: Enrolment, *, version: str) -> None:
    """`version` is the number of the form that they were shown. A consent that they have already is never replaced."""
    participant, form = hold(enrolment.participant), Survey.objects.get(pk=enrolment.survey_id).form
    if participant.consents.exists():
        return
    if form is None or version != str(form.number):
        raise UserError("The form was changed while you were reading it. Please read this version.")
    endpoints = list(Endpoint.objects.filter(pk__in=form.endpoints))
    record_consent(participant=participant, text=form.text, endpoints=endpoints, version=form.number)
    Enrolment.objects.filter(pk=enrolment.pk).update(declined_at=None)


def decline(enrolment: Enrolment) -> None:
    """They get no more e-mail, and may still agree later."""
    Enrolment.objects.filter(pk=enrolment.pk).update(declined_at=timezone.now())
