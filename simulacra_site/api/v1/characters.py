"""Whoever can be simulated: sealed characters, and the participants whose agents they are."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.shortcuts import get_object_or_404
from ninja import Query, Router
from pydantic import Field

from characters.content import Memory, Profile, Question, Story
from characters.interviews.models import Participant
from characters.models import CharacterVersion
from characters.versions import current_versions
from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Sighting
from simulacra_site.api.v1.access import ApiRequest, researchers_read, staff_read
from simulacra_site.api.v1.shapes import Count, Name, Out, Page, Paging, page_of
from simulation.people.finding import present
from simulation.people.listing import fitting_methods, status_of, without_consent
from simulation.subjects import people_as_subjects

router = Router(tags=["Characters"])


class CharacterOut(Out):
    id: UUID
    name: str
    version: int
    status: Literal["approved", "imported", "sample"]
    story_words: int
    memory_count: int
    question_count: int
    sealed_at: datetime


class CharacterDetailOut(CharacterOut):
    credit: str
    licence: str
    profile: Profile
    biography: str
    story: Story
    memories: list[Memory]
    questions: list[Question]


class ParticipantOut(Out):
    id: UUID
    number: int
    name: str = Field(description="A pseudonym, as runs give it.")
    code: str = Field(description="The lab's own id for them.")
    status: str
    methods: list[str] = Field(description="Those that their material allows.")


@router.get("/characters", auth=staff_read, response=Page[CharacterOut])
def list_characters(request: ApiRequest, paging: Query[Paging], name: Name = "") -> dict[str, Any]:
    """Sealed characters whose name holds `name`. The list shows no profile, so it bars nobody from judging."""
    versions = current_versions(request.project).filter(character__name__icontains=name)
    in_order = versions.defer("oddities").order_by("character__created_at", "character")
    return page_of(request, paging, in_order, lambda rows: list(map(_listed, rows)))


@router.get("/characters/{uuid:character_id}", auth=staff_read, response=CharacterDetailOut)
def get_character(request: ApiRequest, character_id: UUID, version: Count = 0) -> dict[str, Any]:
    """The latest version, or an earlier one by its number. Reading it bars you from being its observer."""
    sealed = CharacterVersion.objects.filter(character__project=request.project, number=version)
    found = get_object_or_404(sealed if version else current_versions(request.project), character=character_id)
    record_sightings(user=request.user, project=request.project, kind=Sighting.Kind.CHARACTER, targets=[character_id])
    return {**_listed(found), "credit": found.credit, "licence": found.licence, **dict(found.content)}


@router.get("/participants", auth=researchers_read, response=Page[ParticipantOut])
def list_participants(request: ApiRequest, paging: Query[Paging]) -> dict[str, Any]:
    """Everyone who has not withdrawn. It gives no real name, transcript or demographic."""
    unconsenting = without_consent(request.project)

    def show(people: list[Participant]) -> list[dict[str, Any]]:
        return [
            {"id": each.pk, "number": each.number, "name": str(each), "code": each.code}
            | (
                {"status": "no consent yet", "methods": []}
                if each.pk in unconsenting
                else {"status": status_of(each, subject), "methods": fitting_methods(subject)}
            )
            for each, subject in zip(people, people_as_subjects(people), strict=True)
        ]

    return page_of(request, paging, present(request.project), show)


def _listed(version: CharacterVersion) -> dict[str, Any]:
    return {
        "id": version.character_id,
        "name": version.character.name,
        "version": version.number,
        "sealed_at": version.created_at,
        **{name: getattr(version, name) for name in ("status", "story_words", "memory_count", "question_count")},
    }
