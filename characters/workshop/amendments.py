"""Changing a sealed character. The change is reviewed, what it touches is rebuilt, and a new version is sealed."""

from django.db import transaction
from django.db.models import F

from characters.models import Character, CharacterVersion
from characters.workshop import shapes
from characters.workshop.drafts import REVIEW_EVERY, add_stages, any_seed
from characters.workshop.flow import write_again
from characters.workshop.models import Draft, Mark, Revision, Sealing, Stage
from characters.workshop.passages import Passage, by_id, lines_of, paragraph, replaced
from characters.workshop.pool_versions import current_version
from characters.workshop.shapes import FACT_FIELDS, LISTED, Kind
from characters.workshop.stages import Material, add_revision, stop_writing
from characters.workshop.writing.wording import PROMPTS
from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.models import User
from simulacra_site.errors import UserError
from simulacra_site.llm.prompts import fill
from simulacra_site.text import clean_text, one_line, split_paragraphs

# A listed attribute gains an entry; any other is replaced.
AMENDABLE = {
    "hobbies": "Add a hobby",
    "short_term_goals": "Add a short-term goal",
    "traits": "Add a trait",
    "occupation": "Change the occupation",
    "education": "Change the education",
    "family": "Change the family background",
    "long_term_goal": "Change the long-term goal",
}


def is_being_amended(character: Character) -> bool:
    return Stage.objects.filter(draft=character.pk).exclude(status=Stage.Status.APPROVED).exists()


@transaction.atomic
def add_attribute(*, character: Character, name: str, value: str, by: User) -> Stage:
    stage = _reopen(character)[Kind.PROFILE if name == "traits" else Kind.ATTRIBUTES]
    assert stage.current_revision
    passages, value = stage.current_revision.passages, one_line(clean_text(value))
    old = by_id(passages)[name]
    if value.casefold() in (line.casefold() for line in lines_of(old.text)):
        raise UserError(f"“{value}” is already under {FACT_FIELDS[name].label.lower()}. Give something new.")
    new = old.with_fields(text=f"{old.text}\n{value}".strip() if name in LISTED else value).but(edited=True)
    if fault := shapes.fault_in(stage.part, new):
        raise UserError(fault)
    add_revision(stage, replaced(passages, {name: [new]}), Revision.Origin.EDITED, author=by)
    return stage


@transaction.atomic
def add_experience(*, character: Character, text: str, after: int, as_typed: bool, by: User) -> Stage:
    """`after` counts the story's paragraphs from 1. Unless `as_typed`, a model tells the experience in full."""
    stage, text = _reopen(character)[Kind.STORY], clean_text(text).strip()
    assert stage.current_revision
    story = stage.current_revision.passages
    if not 0 <= after <= len(story):
        raise UserError(f"The story has {len(story)} paragraphs. Choose one of them.")
    new = [paragraph(each, edited=True) for each in split_paragraphs(text)] if as_typed else [paragraph("")]
    passages = [*story[:after], *new, *story[after:]]
    if as_typed:
        add_revision(stage, passages, Revision.Origin.EDITED, author=by)
    else:
        plan = {new[0].id: fill(PROMPTS["experience"], experience=text)}
        write_again(stage, passages, plan, by=by, note=f"{by} added an experience: {text}")
    return stage


@transaction.atomic
def discard_amendment(*, character: Character, by: User) -> None:
    """Put the stages back to the sealed version. What was tried stays in the history."""
    draft, version = _locked(character)
    if is_being_amended(character):
        _fill_from(draft, version)
        record_event("amendment discarded", project=character.project, actor=by, target=character.pk)


def _reopen(character: Character) -> list[Stage]:
    """The stages, holding the current version: an imported character enters the workshop here."""
    draft, version = _locked(character)
    stages = list(draft.stages.all())
    if stages and is_being_amended(character):
        raise UserError(f"{character} is being amended already. Have that approved, or discard it, in the workshop.")
    if not (Sealing.objects.filter(version=version).exists() or draft.copied_from == version):
        _fill_from(draft, version)
    return list(draft.stages.all())


def _locked(character: Character) -> tuple[Draft, CharacterVersion]:
    if character.current_version is None:
        raise UserError(f"{character} has no sealed version yet. Edit its stages in the workshop instead.")
    if not Draft.objects.filter(pk=character.pk).exists():
        defaults = {
            "pool_version": current_version(character.project),
            "first_profile": character.current_version.content.profile.model_dump(),
            "seed": any_seed(),
            "rounds": 0,
            "review_every": REVIEW_EVERY,
        }
        Draft.objects.get_or_create(character=character, defaults=defaults)
    draft = Draft.objects.select_for_update(no_key=True).get(pk=character.pk)
    assert draft.character.current_version
    return draft, draft.character.current_version


def _fill_from(draft: Draft, version: CharacterVersion) -> None:
    sealing = Sealing.objects.filter(version=version).first()
    material = Material(sealing.revision if sealing else None)
    parts = {kind: material[kind] for kind in Kind} if sealing else _as_passages(version)
    for stage in list(draft.stages.all()) or add_stages(draft):
        stop_writing(stage)
        rounds = material.revisions[stage.kind].rounds if sealing else 0
        add_revision(stage, parts[stage.part], Revision.Origin.COPIED, copy_of=version, rounds=rounds, is_complete=True)
        Stage.objects.filter(pk=stage.pk).update(status=Stage.Status.APPROVED, approved_revision=F("current_revision"))
    Mark.objects.filter(stage__draft=draft, typed={}, comment="").delete()


def _as_passages(version: CharacterVersion) -> dict[Kind, list[Passage]]:
    content = version.content
    story = shapes.story_passages(content.story)
    return {
        Kind.ATTRIBUTES: shapes.fact_passages(Kind.ATTRIBUTES, content.profile),
        Kind.PROFILE: shapes.fact_passages(Kind.PROFILE, content.profile),
        Kind.BIOGRAPHY: [paragraph(text) for text in split_paragraphs(content.biography)],
        Kind.STORY: story,
        Kind.MEMORIES: [shapes.memory_passage(memory, story) for memory in content.memories],
        Kind.QUESTIONS: [shapes.question_passage(question, story) for question in content.questions],
    }
