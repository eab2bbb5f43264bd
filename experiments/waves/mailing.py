"""Getting people their links: an invitation when a researcher asks, and one reminder when the second wave is due."""

import asyncio
from collections.abc import Sequence
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.urls import reverse

from characters.interviews.access import token_of
from characters.interviews.models import Participant
from experiments.waves.models import Enrolment, Survey
from experiments.waves.progress import settle
from simulacra_site.accounts.mail import mail_is_set_up, send_mail
from simulacra_site.accounts.models import User
from simulacra_site.errors import UserError
from simulacra_site.jobs.control import start_job
from simulacra_site.jobs.models import Item, Job
from simulacra_site.jobs.tasks import Task

# By the field that notes when it was sent.
_MESSAGES = {
    "invited_at": ("Some questions for you", "You are invited to answer some questions for a study."),
    "reminded_at": ("The second set of questions is ready", "It is time for the second and last set of questions."),
}


def link_of(participant: Participant) -> str:
    return settings.BASE_URL + reverse("answering:home", args=[token_of(participant)])


def awaited(field: str) -> QuerySet[Enrolment]:
    """Those who can be sent that message, and have not been."""
    wanted = Enrolment.objects.filter(
        survey__is_open=True, participant__state=Participant.State.ACTIVE, declined_at=None, **{field: None}
    ).exclude(participant__email="")
    if field == "invited_at":
        return wanted.filter(first_done_at=None)
    return wanted.filter(second_due_at__lte=Now(), second_done_at=None)


class SendLinks(Task):
    def load(self, items: Sequence[Item]) -> list[Enrolment | None]:
        found = Enrolment.objects.select_related("participant", "survey").in_bulk([item.key for item in items])
        return [found.get(UUID(item.key)) for item in items]

    async def perform(self, item: Item, loaded: Enrolment | None) -> None:
        field = self.job.arguments["field"]
        if loaded is None or not await awaited(field).filter(pk=loaded.pk).aexists():
            return
        # Noted before it is sent: a worker that dies here loses one message, and nobody ever gets two.
        own = Enrolment.objects.filter(pk=loaded.pk)
        if not await own.filter(**{field: None}).aupdate(**{field: Now()}):
            return
        person, (subject, sentence) = loaded.participant, _MESSAGES[field]
        body = (
            f"Hello{f' {person.name}' if person.name else ''},\n\n{sentence}\n\n{loaded.survey}\n{link_of(person)}\n\n"
            "The link is yours alone, so please do not pass it on. Your answers are saved as you go. The page also "
            "leads to what is held about you, and lets you withdraw.\n"
        )
        try:
            await asyncio.to_thread(send_mail, to=person.email, subject=subject, body=body)
        except UserError:
            await own.aupdate(**{field: None})
            # The server's own words hold the address, which must not outlive a withdrawal in a job's message.
            raise UserError(
                f"The mail server did not take the message to {person}. Check their address and the "
                "SIMULACRA_SMTP_ settings and try again, or copy the link by hand."
            ) from None

    def store(self, results: Sequence[tuple[Item, None]]) -> None:
        """The enrolment is the record of what was sent."""


def invite(survey: Survey, *, by: User) -> int:
    """Says how many messages were queued."""
    if not mail_is_set_up():
        raise UserError("No mail server is set up. Copy the links and send them yourself.")
    ids = list(awaited("invited_at").filter(survey=survey).values_list("pk", flat=True))
    _queue(survey, ids, "invited_at", by)
    return len(ids)


def remind_those_due() -> None:
    """A routine of the workers."""
    if not mail_is_set_up():
        return
    due = awaited("reminded_at").filter(reminder_queued_at=None, survey__project__archived_at=None)
    for survey in Survey.objects.filter(pk__in=due.values("survey")):
        # Their second wave may have been imported meanwhile.
        settle(survey, list(due.filter(survey=survey)))
        with transaction.atomic():
            claimed = due.filter(survey=survey).select_for_update(of=["self"], no_key=True, skip_locked=True)
            ids = list(claimed.values_list("pk", flat=True))
            Enrolment.objects.filter(pk__in=ids).update(reminder_queued_at=Now())
            _queue(survey, ids, "reminded_at", None)


def stopped_mailings(survey: Survey) -> QuerySet[Job]:
    stopped = Job.objects.filter(project=survey.project_id, status__in=[Job.Status.FAILED, Job.Status.PAUSED])
    return stopped.filter(task=f"{__name__}.{SendLinks.__name__}", arguments__survey=str(survey.pk))[:5]


def _queue(survey: Survey, ids: list[UUID], field: str, by: User | None) -> None:
    if ids:
        title = f"{'Invitations to' if field == 'invited_at' else 'Reminders for'} {survey}"
        arguments = {"field": field, "survey": str(survey.pk)}
        start_job(SendLinks, project=survey.project, title=title, keys=ids, started_by=by, arguments=arguments)
