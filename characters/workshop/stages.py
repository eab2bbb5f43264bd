"""Locking a character's stages, adding a revision to one, and reading what a revision was built on."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

from django.db import transaction

from characters.content import Attributes, Content, Profile
from characters.workshop import shapes
from characters.workshop.models import Draft, Policy, Review, Revision, Stage
from characters.workshop.passages import Passage, by_id, dump
from characters.workshop.shapes import Kind
from simulacra_site.errors import UserError
from simulacra_site.jobs.control import cancel
from simulacra_site.text import clean_json


class StaleRevision(UserError):
    def __init__(self, stage: Stage) -> None:
        current = stage.current_revision
        who = current.author if current and current.author else "Someone"
        cause = {
            Stage.Status.WRITING: "A model is writing this stage",
            Stage.Status.STALE: "An earlier stage has changed",
            Stage.Status.APPROVED: "This stage has been approved meanwhile",
        }.get(Stage.Status(stage.status), f"{who} changed this stage while you were reading")
        super().__init__(f"{cause}, so your decision was not recorded. Look at how it stands now, and decide again.")


class Material:
    """A revision together with the approved revisions that it was built on."""

    def __init__(self, revision: Revision | None) -> None:
        chain = []
        while revision:
            chain.append(revision)
            revision = revision.based_on
        self.revisions = dict(enumerate(reversed(chain)))

    @classmethod
    def as_it_stands(cls, stages: Sequence[Stage]) -> "Material":
        """The newest revision of each stage, approved or not."""
        material = cls(None)
        material.revisions = {stage.kind: stage.current_revision for stage in stages if stage.current_revision}
        return material

    def __getitem__(self, kind: Kind) -> list[Passage]:
        return self.revisions[kind].passages if kind in self.revisions else []

    @cached_property
    def attributes(self) -> Attributes:
        return Attributes(**shapes.read_facts(self[Kind.ATTRIBUTES]))

    @cached_property
    def profile(self) -> Profile:
        return Profile(**shapes.read_facts([*self[Kind.ATTRIBUTES], *self[Kind.PROFILE]]))

    @property
    def content(self) -> Content:
        story = self[Kind.STORY]
        return Content(
            profile=self.profile,
            biography="\n\n".join(each.text for each in self[Kind.BIOGRAPHY]),
            story=shapes.read_story(story),
            memories=[shapes.read_memory(each, story) for each in self[Kind.MEMORIES]],
            questions=[shapes.read_question(each, story) for each in self[Kind.QUESTIONS]],
        )


def policy_of(project_id: int) -> Policy:
    return Policy.objects.filter(project_id=project_id).first() or Policy(project_id=project_id)


def lock(stage: Stage) -> Stage:
    """The stage as it is now. Nobody else changes this character until the transaction ends."""
    Draft.objects.select_for_update(no_key=True).get(pk=stage.draft_id)
    return Stage.objects.select_related("draft__character__project", "current_revision").get(pk=stage.pk)


def lock_for_work(stage: Stage) -> Stage:
    stage = lock(stage)
    if stage.draft.is_set_aside:
        raise UserError(f"{stage.draft.character} has been set aside. A researcher can bring the character back.")
    return stage


def lock_for_editing(stage: Stage) -> Stage:
    """Provided that a person can add a revision to it now."""
    stage = lock_for_work(stage)
    if stage.status not in (Stage.Status.REVIEW, Stage.Status.APPROVED):
        raise StaleRevision(stage)
    stages = stage.draft.stages
    writing = stages.filter(status=Stage.Status.WRITING).first()
    # Later stages go stale only once the model has made its revision. And while the last is still approved, the model
    # is telling an added experience, which a change to an earlier stage would cancel and lose.
    if writing and (writing.kind < stage.kind or stages.get(kind=Kind.QUESTIONS).status == Stage.Status.APPROVED):
        raise UserError(f"A model is writing the {writing.part.label.lower()}. Change this once that is approved.")
    return stage


def foundation_of(stage: Stage) -> Revision | None:
    """The approved revision of the stage before."""
    earlier = stage.draft.stages.filter(kind=stage.kind - 1).select_related("approved_revision").first()
    return earlier.approved_revision if earlier else None


def add_revision(stage: Stage, passages: Sequence[Passage], origin: Revision.Origin, **more: Any) -> Revision:
    """For a locked stage. The database then puts it up for review, and marks the later stages stale."""
    for writing in stage.draft.stages.filter(kind__gt=stage.kind, job__isnull=False).select_related("job"):
        stop_writing(writing)
    if before := stage.current_revision:
        more = {"rounds": before.rounds, "is_complete": before.is_complete, **more}
    revision = Revision.objects.create(
        stage=stage,
        number=before.number + 1 if before else 1,
        based_on=foundation_of(stage),
        data=clean_json(dump(passages)),
        origin=origin,
        **more,
    )
    stage.refresh_from_db(fields=["status", "current_revision", "job", "since"])
    character = stage.draft.character
    if stage.kind == Kind.PROFILE and character.current_version_id is None:
        character.name = by_id(passages)["name"].text
        character.save(update_fields=["name"])
    return revision


def stop_writing(stage: Stage) -> None:
    # After the commit: a worker locks its job and then the draft, so the reverse order could deadlock.
    if stage.job:
        transaction.on_commit(partial(cancel, stage.job))


def standing_instructions(stage: Stage) -> list[str]:
    notes = Review.objects.filter(revision__stage=stage, is_standing=True).exclude(note="")
    return list(dict.fromkeys(notes.values_list("note", flat=True)))


def faults_in(stage: Stage, passages: Sequence[Passage]) -> dict[str, str]:
    """By passage. What was approved or imported as it stands is not held against a later revision."""
    known = by_id(stage.approved_revision.passages if stage.approved_revision else [])
    fresh = (each for each in passages if each.id not in known or known[each.id].fields != each.fields)
    return {each.id: fault for each in fresh if (fault := shapes.fault_in(stage.part, each))}
