"""Enrolling participants, and adding to what is held about them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Max

from characters.interviews import marks
from characters.interviews.models import Consent, Participant, Transcript
from simulacra_site.accounts.models import Project, User
from simulacra_site.errors import UserError
from simulacra_site.llm.models import Endpoint

# In a transcript's source, before the origin of each part that was appended.
FOLLOWED_BY = "; then: "


class Withdrawn(UserError):
    def __init__(self, participant: Participant) -> None:
        super().__init__(f"{participant} has withdrawn, so nothing more can be stored about them.")


@transaction.atomic
def enrol(project: Project, people: Sequence[Mapping[str, Any]]) -> list[Participant]:
    """Each of `people` holds fields of a `Participant`."""
    # Numbers follow on, so enrolments in one project take turns.
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    last = project.participants.aggregate(last=Max("number"))["last"] or 0
    refuse_withdrawn_codes(project, (fields.get("code", "") for fields in people))
    for email, gone in marks.withdrawn_addresses(project, (fields.get("email", "") for fields in people)).items():
        raise UserError(
            f"The address “{email}” was that of {gone}, who has withdrawn. Leave them out, or, if this is someone "
            "else or they have asked to come back, leave out the address."
        )
    enrolled = Participant.objects.bulk_create(
        [Participant(project=project, number=number, **fields) for number, fields in enumerate(people, last + 1)]
    )
    marks.leave(project, [(marks.of_code(each.code), each) for each in enrolled if each.code])
    marks.leave(project, [(marks.of_address(each.email), each) for each in enrolled if each.email])
    return enrolled


def refuse_withdrawn_codes(project: Project, codes: Iterable[str]) -> None:
    for code, gone in marks.withdrawn_codes(project, codes).items():
        raise UserError(f"The code “{code}” was that of {gone}, who has withdrawn. Leave them out.")


def hold(participant: Participant) -> Participant:
    """Lock them until the transaction ends, so that nothing is written about them behind a withdrawal."""
    current = Participant.objects.select_for_update(no_key=True).get(pk=participant.pk)
    if current.state == Participant.State.WITHDRAWN:
        raise Withdrawn(current)
    return current


@transaction.atomic
def record_consent(
    *,
    participant: Participant,
    text: str,
    endpoints: Sequence[Endpoint],
    version: int | None = None,
    recorded_by: User | None = None,
    keeps_audio: bool = False,
) -> Consent:
    return Consent.objects.create(
        participant=hold(participant),
        text=text,
        version=version,
        recorded_by=recorded_by,
        endpoints=[endpoint.pk for endpoint in endpoints],
        keeps_audio=keeps_audio,
    )


@transaction.atomic
def add_transcript(*, participant: Participant, exchanges: Sequence[Mapping[str, str]], source: str) -> Transcript:
    """It waits for a reviewer."""
    last = hold(participant).transcripts.aggregate(last=Max("number"))["last"] or 0
    prune_redactions(participant, exchanges)
    return Transcript.objects.create(participant=participant, number=last + 1, exchanges=list(exchanges), source=source)


def prune_redactions(participant: Participant, exchanges: Sequence[Mapping[str, str]]) -> None:
    """Decisions carry over to `exchanges`, but not one that would keep words which the person has taken back."""
    said = plain_words(" ".join(text for each in exchanges for text in each.values()))
    gone = [each.pk for each in participant.redactions.all() if plain_words(each.text) not in said]
    participant.redactions.filter(pk__in=gone).delete()


def unredacted(transcript: Transcript) -> Transcript:
    """The version that it was redacted from, or else itself."""
    return transcript.participant.transcripts.filter(number=transcript.redacted_from or 0).first() or transcript


def plain_words(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split())


def find_participant(project: Project, text: str) -> Participant | None:
    """By pseudonym, else by code, else by name."""
    people, text = project.participants.all(), " ".join(text.split())
    if numbered := re.fullmatch(r"participant (\d{1,9})", text, re.IGNORECASE):
        return people.filter(number=numbered[1]).first()
    found = list(people.filter(code__iexact=text) or people.filter(name__iexact=text)) if text else []
    if len(found) > 1:
        raise UserError(f"“{text}” could be {' or '.join(map(str, found[:10]))}. Give one of those in its place.")
    return found[0] if found else None
