"""Approving a revision, sending it back, taking over from a model, and returning to an earlier revision."""

from collections.abc import Mapping
from itertools import pairwise
from random import Random

from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from characters.workshop import shapes
from characters.workshop.drawing import draw_attributes, draw_profile, draw_traits
from characters.workshop.flow import move_on, story_start, write_again
from characters.workshop.marks import accepted_by
from characters.workshop.models import Draft, Mark, Policy, Review, Revision, Stage
from characters.workshop.passages import Passage, by_id, differ, put_back, replaced
from characters.workshop.shapes import DRAWN, PROSE, Kind
from characters.workshop.stages import (
    Material,
    StaleRevision,
    add_revision,
    faults_in,
    lock,
    lock_for_editing,
    lock_for_work,
    policy_of,
    stop_writing,
)
from characters.workshop.writing.critique import stop_model_checks
from characters.workshop.writing.expansion import expand_story
from characters.workshop.writing.prose import write_biography
from characters.workshop.writing.wording import PROMPTS
from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.models import Project, User
from simulacra_site.errors import UserError
from simulacra_site.text import clean_text

BY_HAND = (Revision.Origin.EDITED, Revision.Origin.RESTORED)


class OwnEdit(UserError):
    def __init__(self) -> None:
        super().__init__("Your edit is saved. In this project someone else has to approve it.")


def under_review(revision: Revision) -> Stage:
    """Its stage, locked, provided that this is the revision which awaits review."""
    stage = lock_for_work(revision.stage)
    if stage.current_revision_id != revision.pk or stage.status != Stage.Status.REVIEW:
        raise StaleRevision(stage)
    return stage


@transaction.atomic
def approve(*, revision: Revision, reviewer: User, note: str = "", end_story: bool = False) -> Review:
    approvals = revision.reviews.filter(reviewer=reviewer, verdict=Review.Verdict.APPROVED)
    # The same click may arrive twice.
    if lock(revision.stage).approved_revision_id == revision.pk and (earlier := approvals.first()):
        return earlier
    stage = under_review(revision)
    _refuse_unfit(stage, revision)
    policy = policy_of(stage.draft.character.project_id)
    if policy.no_own_edits and editors_of(stage) == {reviewer}:
        raise OwnEdit
    review = approvals.first() or Review.objects.create(
        revision=revision, reviewer=reviewer, verdict=Review.Verdict.APPROVED, note=clean_text(note)
    )
    if end_story and not revision.is_complete:
        stage.draft.rounds = revision.rounds
        stage.draft.save(update_fields=["rounds"])
    Mark.objects.filter(stage=stage, user=reviewer, decision__in=["", Mark.Decision.ACCEPT]).delete()
    if has_enough_approvals(stage, policy):
        move_on(stage, by=reviewer)
    return review


def editors_of(stage: Stage) -> set[User]:
    """Those who changed it by hand since it was last approved."""
    edits = stage.revisions.filter(number__gt=stage.approved_number, origin__in=BY_HAND)
    return set(User.objects.filter(pk__in=edits.values("author")))


def approvers_of(stage: Stage) -> list[User]:
    reviews = Review.objects.filter(revision=stage.current_revision_id, verdict=Review.Verdict.APPROVED)
    return [review.reviewer for review in reviews.select_related("reviewer")]


def has_enough_approvals(stage: Stage, policy: Policy) -> bool:
    """Where own edits are barred, each editor's work needs as many approvals from other people."""
    approvers, needed = set(approvers_of(stage)), 2 if policy.two_approvals else 1
    editors = editors_of(stage) if policy.no_own_edits else set()
    return len(approvers) >= needed and all(len(approvers - {editor}) >= needed for editor in editors)


def _refuse_unfit(stage: Stage, revision: Revision) -> None:
    if stage.part in PROSE and not revision.passages:
        raise UserError(f"The {stage.part.label.lower()} is empty. Add a paragraph, or send it back.")
    faults = faults_in(stage, revision.passages)
    for number, passage in enumerate(revision.passages, 1):
        if passage.id in faults:
            label = shapes.label_of(stage.part, passage.id, number)
            raise UserError(f"{label} cannot be approved. {faults[passage.id]} Edit it, reject it or send it back.")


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


@transaction.atomic
def take_over(*, stage: Stage, by: User) -> Revision:
    """Stop the model and keep what it has written, for a person to finish."""
    stage = lock_for_work(stage)
    if stage.job is None:
        raise UserError("No model is writing this stage any longer. Look at how it stands now.")
    stop_writing(stage)
    writing = import_string(stage.job.task)(stage.job)
    revision: Revision = writing.make_revision(stage, note=f"{by} stopped the model and took over.")
    return revision


@transaction.atomic
def restore(*, revision: Revision, by: User, seen: Revision) -> Revision:
    """Bring back an earlier text as a new revision, which needs approval like any other."""
    stage = lock_for_editing(revision.stage)
    if stage.current_revision_id != seen.pk:
        raise StaleRevision(stage)
    return add_revision(
        stage,
        revision.passages,
        Revision.Origin.RESTORED,
        author=by,
        note=f"Back to revision {revision.number}.",
        rounds=revision.rounds,
        is_complete=revision.is_complete,
    )


@transaction.atomic
def set_policy(*, project: Project, by: User, two_approvals: bool, no_own_edits: bool, model_checks: bool) -> None:
    rules = {"two_approvals": two_approvals, "no_own_edits": no_own_edits, "model_checks": model_checks}
    policy, _ = Policy.objects.update_or_create(project=project, defaults=rules)
    detail = ", ".join(name for name, is_on in rules.items() if is_on) or "none"
    record_event("review rules set", project=project, actor=by, detail=detail)
    # Under a looser rule, the approvals already given may be enough.
    drafts = Draft.objects.filter(character__project=project, is_set_aside=False)
    waiting = Stage.objects.filter(
        draft__in=drafts, status=Stage.Status.REVIEW, current_revision__reviews__isnull=False
    )
    for stage in map(lock, waiting.distinct().order_by("draft")):
        if stage.status == Stage.Status.REVIEW and has_enough_approvals(stage, policy):
            move_on(stage, by=by)
