"""The fields that say who is simulated and how, which conversations and runs share."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar
from uuid import UUID

from pydantic import Field

from characters.interviews.models import Participant
from characters.models import CharacterVersion
from characters.versions import current_versions
from simulacra_site.accounts.models import Project
from simulacra_site.api.v1.shapes import Id, In, Name
from simulacra_site.errors import UserError
from simulacra_site.llm.defaults import default_chat_model, find_chat_model
from simulacra_site.llm.models import LanguageModel
from simulation.people.finding import present

Row = TypeVar("Row")
MOST_NAMED = 100_000


class CastIn(In):
    characters: list[Id] = Field([], max_length=MOST_NAMED, description="Each is taken at its latest version.")
    participants: list[Id] = Field([], max_length=MOST_NAMED)
    methods: list[Name] = Field(min_length=1, max_length=50, examples=[["prompt"]])
    models: list[Name] = Field([], max_length=20, description="Chat models, by name or id. Without it: the default.")
    inner_model: Name | None = Field(None, description="For MACM's inner agents, and the experts on a transcript.")
    temperature: float | None = Field(None, ge=0, le=2, description="Without it: 0.7.")
    top_p: float | None = Field(None, ge=0.01, le=1)
    prompt_set: Id | None = None

    def versions_in(self, project: Project) -> list[CharacterVersion]:
        found = current_versions(project).filter(character__in=self.characters)
        return picked(self.characters, {each.character_id: each for each in found}, "sealed character")

    def people_in(self, project: Project) -> list[Participant]:
        return picked(self.participants, present(project).in_bulk(self.participants), "participant")

    def chat_models(self) -> list[LanguageModel]:
        return list(dict.fromkeys(map(find_chat_model, self.models))) or [default_chat_model()]

    def shared_choices(self, project: Project) -> dict[str, Any]:
        return {
            "inner_model": None if self.inner_model is None else find_chat_model(self.inner_model),
            "parameters": self.model_dump(include={"temperature", "top_p"}, exclude_none=True),
            "prompt_set": picked_one(self.prompt_set, project.prompt_sets, "prompt set"),
        }


def picked(ids: Sequence[UUID], rows: Mapping[UUID, Row], noun: str) -> list[Row]:
    if unknown := [each for each in ids if each not in rows]:
        raise UserError(f"No {noun} in this project has the id {unknown[0]}.")
    return [rows[each] for each in dict.fromkeys(ids)]


def picked_one(pk: UUID | None, rows: Any, noun: str) -> Any:
    return pk and picked([pk], rows.in_bulk([pk]), noun)[0]
