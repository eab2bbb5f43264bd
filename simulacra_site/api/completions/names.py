"""An agent's name as a model: who, a colon and the method, then perhaps a colon and the language model."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.utils.text import slugify

from characters.models import CharacterVersion
from characters.versions import current_versions
from simulacra_site.accounts.models import Project
from simulacra_site.errors import UserError
from simulacra_site.llm.defaults import default_chat_model, find_chat_model
from simulacra_site.llm.models import LanguageModel
from simulation.agents import wrong_kind
from simulation.methods.ocean import prototype
from simulation.methods.registry import METHODS, method_named
from simulation.people.finding import present
from simulation.people.fitting import lack
from simulation.people.listing import without_consent
from simulation.subjects import CHARACTER, PERSON, Subject, people_as_subjects

_PARTICIPANT = re.compile(r"participant-(\d{1,9})", re.ASCII)
_TRAIT = r"(?:0(?:\.\d{1,4})?|1(?:\.0{1,4})?)"
_TRAITS = re.compile(rf"{_TRAIT}(?:/{_TRAIT}){{4}}", re.ASCII)


class UnknownAgent(UserError):
    status = 404


@dataclass(frozen=True)
class Named:
    subject: Subject
    method: str
    model: LanguageModel


def agent_names(project: Project) -> Iterator[tuple[str, datetime]]:
    """On the default language model, each with when its subject came to be."""
    for handle, version in _characters(project).items():
        for method in METHODS.values():
            if method.subject_kind == CHARACTER:
                yield f"{handle}:{method.name}", version.created_at
    people = list(project.participants.filter(state="active").exclude(pk__in=without_consent(project)))
    for participant, person in zip(people, people_as_subjects(people), strict=True):
        for method in METHODS.values():
            if method.subject_kind == PERSON and not lack(method, person):
                yield f"participant-{participant.number}:{method.name}", participant.created_at


def agent_named(project: Project, name: str) -> Named:
    """Only by a whole name or an id: a part of a name could come to mean someone else."""
    who, method_name, model_name = [*name.split(":", 2), "", ""][:3]
    if not method_name or (subject := _subject(project, who.strip().lower())) is None:
        raise UnknownAgent(
            f"There is no model “{name}”. Name a character and a method, such as “ada-marsh:macm”; "
            "the route /models lists them."
        )
    try:
        method = method_named(method_name)
        if method.subject_kind != subject.kind:
            raise wrong_kind(method, subject)
        return Named(subject, method.name, find_chat_model(model_name) if model_name else default_chat_model())
    except UserError as error:
        raise UnknownAgent(str(error)) from None


def _subject(project: Project, who: str) -> Subject | None:
    if _TRAITS.fullmatch(who):
        return prototype(who, [float(each) for each in who.split("/")])
    if numbered := _PARTICIPANT.fullmatch(who):
        return next(iter(people_as_subjects(present(project).filter(number=numbered[1]))), None)
    for handle, version in _characters(project).items():
        if who in (handle, str(version.character_id)):
            return Subject.of(version)
    return None


def _characters(project: Project) -> dict[str, CharacterVersion]:
    """By name in lower case with hyphens; by id where that would not tell them from someone else."""
    versions = list(current_versions(project).defer("oddities"))
    slugs = [slugify(each.character.name) for each in versions]
    times = Counter(slugs)
    return {
        slug if slug and times[slug] == 1 and not _PARTICIPANT.fullmatch(slug) else str(each.character_id): each
        for slug, each in zip(slugs, versions, strict=True)
    }
