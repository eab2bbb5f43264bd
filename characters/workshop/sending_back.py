"""Rejecting a revision: what is drawn or written again, and what of people's work is spared."""

from collections.abc import Mapping
from itertools import pairwise
from random import Random

from django.db import transaction
from django.utils import timezone

from characters.workshop import shapes
from characters.workshop.drawing import draw_attributes, draw_profile, draw_traits
from characters.workshop.flow import story_start, write_again
from characters.workshop.marks import accepted_by
from characters.workshop.models import Mark, Review, Revision, Stage
from characters.workshop.passages import Passage, by_id, differ, put_back, replaced
from characters.workshop.reviews import under_review
from characters.workshop.shapes import DRAWN, Kind
from characters.workshop.stages import (
    Material,
    add_revision,
)
from characters.workshop.writing.critique import stop_model_checks
from characters.workshop.writing.expansion import expand_story
from characters.workshop.writing.prose import write_biography
from characters.workshop.writing.wording import PROMPTS
from simulacra_site.accounts.models import User
from simulacra_site.errors import UserError
from simulacra_site.text import clean_text


@transaction.atomic
def send_back(
    *, revision: Revision, reviewer: User, instruction: str = "", passages: Mapping[str, str] | None = None
) -> Review:
    """Have `passages` made again, each by its own instruction; without any, all that is new since the last approval.

    That spares edits, and what the reviewer accepted unless it is part of the story's rounds.
    An instruction for the whole stage stands: later writing of that stage follows it too.
    """
    stage, instruction = under_review(revision), clean_text(instruction).strip()
    present = {each.id: (number, each) for number, each in enumerate(revision.passages, 1)}
    chosen = {key: clean_text(text).strip() for key, text in (passages or {}).items() if key in present}
    told = [f"{shapes.label_of(stage.part, key, present[key][0])}: {text or 'again'}" for key, text in chosen.items()]
    review = Review.objects.create(
        revision=revision,
        reviewer=reviewer,
        verdict=Review.Verdict.REJECTED,
        note="\n".join(filter(None, [instruction, *told])),
        is_standing=not chosen,
    )
    Mark.objects.filter(stage=stage, user=reviewer, decision=Mark.Decision.REDO).delete()
    kept = accepted_by(reviewer, revision) | {each.id for each in revision.passages if each.edited}
    if stage.part in DRAWN:
        _draw_again(stage, revision, set(chosen), kept)
    elif stage.kind == Kind.BIOGRAPHY and not any(each.text for each in revision.passages):
        write_biography(stage, by=reviewer)
    elif chosen:
        plan = {key: _instruction_for(stage, present[key][1], f"{instruction} {text}") for key, text in chosen.items()}
        write_again(stage, revision.passages, plan, by=reviewer)
    else:
        _write_whole_again(stage, revision, kept, reviewer)
    return review


def _draw_again(stage: Stage, revision: Revision, chosen: set[str], kept: set[str]) -> None:
    if stage.approved_revision and not chosen:
        note = f"Back to revision {stage.approved_revision.number}, as last approved."
        add_revision(stage, stage.approved_revision.passages, Revision.Origin.CARRIED, note=note)
        return
    # Traits that stay hold their ranking in place.
    chosen = chosen or set(by_id(revision.passages)) - kept - ({"ranking"} if "traits" in kept else set())
    if not chosen:
        raise UserError("Every line is accepted or edited by hand. Choose “Draw again” on each one to be replaced.")
    draft, material = stage.draft, Material(revision)
    pools, random = draft.pool_version.pools, Random(f"{draft.seed} {stage.kind} {revision.number}")
    pins = draft.candidate.draw.pins if draft.candidate else {}
    if stage.kind == Kind.ATTRIBUTES:
        drawn = draw_attributes(pools, random, pins)
    else:
        drawn = draw_profile(pools, material.attributes, random, pins, timezone.localdate())
        if "ranking" in chosen:
            chosen = chosen | {"traits"}
        elif "traits" in chosen and material.profile.ranking:
            drawn = drawn.model_copy(update={"traits": draw_traits(pools, material.profile.ranking, random)})
    fresh = {each.id: [each] for each in shapes.fact_passages(stage.part, drawn) if each.id in chosen}
    add_revision(stage, replaced(revision.passages, fresh), Revision.Origin.DRAWN)


def _instruction_for(stage: Stage, passage: Passage, told: str) -> str:
    """Where the model failed, what it was asked still holds: it may be all that there is of an added experience."""
    last = stage.revisions.filter(job__isnull=False).select_related("job").last() if passage.problem else None
    unmet = last.job.arguments["plan"].get(passage.id, "") if last and last.job else ""
    return f"{unmet} {told.strip()}".strip() or (PROMPTS["another_try"] if passage.whole_text else "")


def _write_whole_again(stage: Stage, revision: Revision, kept: set[str], reviewer: User) -> None:
    approved = stage.approved_revision
    is_same_foundation = approved is None or approved.based_on_id == revision.based_on_id
    rounds_approved = approved.rounds if approved else 0
    stop_model_checks(stage)
    if stage.kind == Kind.BIOGRAPHY and approved is None and not kept:
        write_biography(stage, by=reviewer)
    elif stage.kind == Kind.STORY and is_same_foundation and not (approved and approved.is_complete):
        start = approved.passages if approved else story_start(stage)
        expand_story(stage, _with_hand_edits(start, stage), rounds_done=rounds_approved, by=reviewer)
    else:
        known = by_id(approved.passages if approved else [])
        new = [each for each in revision.passages if differ(each, known.get(each.id)) and each.id not in kept]
        if not new:
            raise UserError(
                "All that is new here is accepted or edited by hand. "
                "Choose “Send back” on each passage that the model should redo."
            )
        write_again(stage, revision.passages, {each.id: _instruction_for(stage, each, "") for each in new}, by=reviewer)


def _with_hand_edits(start: list[Passage], stage: Stage) -> list[Passage]:
    """`start`, with what people have written and removed since the last approval, even if a model then expanded it."""
    story = start
    for before, after in pairwise(stage.revisions.filter(number__gte=stage.approved_number)):
        was, now = by_id(before.passages), by_id(after.passages)
        if after.origin == Revision.Origin.RESTORED:
            story, written = start, [each for each in after.passages if each.edited]
        elif after.origin == Revision.Origin.EDITED:
            written = [each for each in after.passages if differ(each, was.get(each.id))]
        else:
            continue
        story = [each for each in story if each.id in now] or story
        for passage in written:
            if passage.id in by_id(story):
                story = replaced(story, {passage.id: [passage]})
            else:
                story = put_back(story, [passage], as_in=after.passages)
    return story
