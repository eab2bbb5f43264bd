"""Inviting people to a round, and getting their links to them."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from characters.interviews import marks
from characters.interviews.access import token_of
from characters.interviews.models import Participant
from characters.interviews.participants import enrol, hold, refuse_withdrawn_codes
from characters.interviews.sittings.models import Round, Sitting
from characters.interviews.sittings.quotas import obstacle
from simulacra_site.accounts.mail import mail_is_set_up, send_mail
from simulacra_site.accounts.models import Project, User
from simulacra_site.errors import UserError
from simulacra_site.jobs.control import start_job
from simulacra_site.jobs.models import Item, Job
from simulacra_site.jobs.tasks import Task
from simulacra_site.tables.writer import write_csv


@dataclass(frozen=True)
class Invitee:
    name: str = ""
    email: str = ""
    code: str = ""
    stratum: str = ""
    demographics: dict[str, str] = field(default_factory=dict)


def link_of(participant: Participant) -> str:
    return settings.BASE_URL + reverse("interview:home", args=[token_of(participant)])


def links_are_local() -> bool:
    return urlsplit(settings.BASE_URL).hostname in ("127.0.0.1", "localhost", "::1")


@transaction.atomic
def invite(round: Round, people: Sequence[Invitee]) -> tuple[list[Sitting], int]:
    """The new invitations, and how many people were passed over because they have one.

    Someone whom the project knows, by code or else by e-mail address, is not enrolled again.
    """
    project = Project.objects.select_for_update(no_key=True).get(pk=round.project_id)
    known = list(project.participants.exclude(state=Participant.State.WITHDRAWN))
    by_code = {each.code.casefold(): each for each in known if each.code}
    by_email = {each.email.casefold(): each for each in known if each.email}
    invited = set(Sitting.objects.filter(round__project=project).values_list("participant", flat=True))
    pairs, strangers = [], []
    for person in people:
        match = by_code.get(person.code.casefold()) or by_email.get(person.email.casefold())
        # Two codes are two people, as when a couple shares an address.
        if match is None or (person.code and match.code and person.code.casefold() != match.code.casefold()):
            strangers.append(person)
        elif match.pk not in invited:
            invited.add(match.pk)
            pairs.append((person, _completed(match, person)))
            match.code = match.code or person.code
    refuse_withdrawn_codes(project, (person.code for person, _ in pairs))
    marks.leave(project, [(marks.of_code(person.code), match) for person, match in pairs if person.code])
    marks.leave(project, [(marks.of_address(person.email), match) for person, match in pairs if person.email])
    fields = ("name", "email", "code", "demographics")
    enrolled = enrol(project, [{name: getattr(person, name) for name in fields} for person in strangers])
    sittings = Sitting.objects.bulk_create(
        Sitting(round=round, participant=participant, stratum=person.stratum)
        for person, participant in [*pairs, *zip(strangers, enrolled, strict=True)]
    )
    return sittings, len(people) - len(sittings)


def _completed(participant: Participant, person: Invitee) -> Participant:
    participant = hold(participant)
    participant.name, participant.email = participant.name or person.name, person.email or participant.email
    participant.code = participant.code or person.code
    participant.demographics = person.demographics | participant.demographics
    participant.save(update_fields=["name", "email", "code", "demographics"])
    return participant


def links_table(round: Round) -> bytes:
    """For a mail merge."""
    sittings = round.sittings.select_related("participant").order_by("participant__number")
    rows = (
        (str(who), who.code, who.name, who.email, sitting.stratum, link_of(who))
        for sitting in sittings
        for who in [sitting.participant]
    )
    return write_csv(("participant", "code", "name", "email", "stratum", "link"), rows)


def mail_links(round: Round, sittings: Sequence[Sitting], *, by: User) -> Job | None:
    """To those of them who have an address. None if there is nothing to send, or no way to."""
    keys = [sitting.pk for sitting in sittings if sitting.participant.email]
    if not keys or not mail_is_set_up():
        return None
    title, arguments = "Invitations to an interview", {"round": str(round.pk)}
    return start_job(MailLinks, project=round.project, title=title, keys=keys, started_by=by, arguments=arguments)


def remind(round: Round, *, by: User) -> Job | None:
    """Everyone who could still take part."""
    waiting = round.sittings.filter(finished_at=None, declined_at=None, participant__state=Participant.State.ACTIVE)
    return mail_links(round, [each for each in waiting.select_related("participant") if not obstacle(each)], by=by)


def failed_mailings(round: Round) -> list[Job]:
    stopped = Job.objects.filter(project=round.project_id, status__in=[Job.Status.FAILED, Job.Status.PAUSED])
    return list(stopped.filter(task=f"{__name__}.{MailLinks.__name__}", arguments__round=str(round.pk))[:3])


class MailLinks(Task):
    async def perform(self, item: Item, loaded: str) -> None:
        # Read at the last moment, so that a replaced link is not sent, nor any to someone who has withdrawn.
        sitting = await Sitting.objects.select_related("participant", "round__script").filter(pk=loaded).afirst()
        if sitting is None:
            return
        participant, round = sitting.participant, sitting.round
        if sitting.form_id:
            subject, purpose = "Your link", "Here is your link to the study. It takes you to where you left off."
        else:
            subject = "Invitation to an interview"
            purpose = (
                f"You are invited to a research interview of about {round.script.minutes} minutes. The interviewer "
                "is an AI. The link tells you more before you decide, and you can stop and come back at any time."
            )
        body = (
            f"{f'Hello {participant.name}'.strip()},\n\n{purpose}\n\n{link_of(participant)}\n\n"
            "Anyone who has this link can read what you say, so please keep it to yourself.\n"
        )
        try:
            await asyncio.to_thread(send_mail, to=participant.email, subject=f"{subject}: {round}", body=body)
        except UserError as error:
            # The error names the address, which must not outlive a withdrawal in the job's record.
            raise UserError(
                f"The message to {participant} was not sent ({type(error.__cause__ or error).__name__}). "
                "Check their address and the SIMULACRA_SMTP_ settings, or copy the link by hand."
            ) from None

    def store(self, results: Sequence[tuple[Item, None]]) -> None:
        Sitting.objects.filter(pk__in=[item.key for item, _ in results]).update(mailed_at=timezone.now())
