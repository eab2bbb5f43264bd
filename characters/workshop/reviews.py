"""Approving a revision, taking over from a model, and returning to an earlier revision."""

from django.db import transaction
from django.utils.module_loading import import_string

from characters.workshop import shapes
from characters.workshop.flow import move_on
from characters.workshop.models import Draft, Mark, Policy, Review, Revision, Stage
from characters.workshop.shapes import PROSE
from characters.workshop.stages import (
    StaleRevision,
    add_revision,
    faults_in,
    lock,
    lock_for_editing,
    lock_for_work,
    policy_of,
    stop_writing,
)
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
