"""What the buttons of the review page do: each first carries out the marks that the reviewer has made."""

from django.db import transaction

from characters.workshop.marks import CHANGING, WHOLE, Entry, keep_marks, marks_of, save_marks
from characters.workshop.models import Mark, Revision
from characters.workshop.passages import by_id, differ
from characters.workshop.reviews import approve, under_review
from characters.workshop.sending_back import send_back
from characters.workshop.stages import faults_in, lock
from simulacra_site.accounts.models import User
from simulacra_site.errors import UserError


def approve_with_marks(*, seen: Revision, reviewer: User, end_story: bool = False) -> None:
    """An edit is saved even where its approval is then refused."""
    with transaction.atomic():
        is_repeat = lock(seen.stage).approved_revision_id == seen.pk and seen.reviews.filter(reviewer=reviewer).exists()
        marks = marks_of(seen.stage, reviewer)
        if is_repeat and not any(mark.holds_work and mark.decision in CHANGING for mark in marks.values()):
            return
        stage = under_review(seen)
        if any(mark.decision == Mark.Decision.REDO for mark in marks.values()):
            raise UserError("You marked a passage to be made again. Send it back, or accept it, before you approve.")
        revision = save_marks(stage=stage, user=reviewer)
    traits_were_marked = "traits" in marks and marks["traits"].decision in CHANGING
    if differ(by_id(seen.passages).get("traits"), by_id(revision.passages).get("traits")) and not traits_were_marked:
        raise UserError("The new ranking is saved, and new traits were drawn for it. Read them, then approve.")
    approve(revision=revision, reviewer=reviewer, note=_note(marks), end_story=end_story)


@transaction.atomic
def send_back_with_marks(*, seen: Revision, reviewer: User, unusable_too: bool = False) -> None:
    stage = under_review(seen)
    marks = marks_of(stage, reviewer)
    revision = save_marks(stage=stage, user=reviewer)
    chosen = dict.fromkeys(faults_in(stage, revision.passages) if unusable_too else (), "")
    chosen |= {key: mark.instruction for key, mark in marks.items() if mark.decision == Mark.Decision.REDO}
    if unusable_too and not chosen:
        # They have all been written by hand, and choosing none would send back the whole stage.
        return
    send_back(revision=revision, reviewer=reviewer, instruction=_note(marks), passages=chosen)
    stage.marks.filter(user=reviewer, passage=WHOLE).delete()


@transaction.atomic
def leave_out_unusable(*, seen: Revision, reviewer: User) -> None:
    stage = under_review(seen)
    marks = marks_of(stage, reviewer)
    untouched = [key for key in faults_in(stage, seen.passages) if key not in marks or not marks[key].typed]
    keep_marks(seen=seen, baseline=None, user=reviewer, entries=dict.fromkeys(untouched, Entry(Mark.Decision.REJECT)))
    save_marks(stage=stage, user=reviewer)


def _note(marks: dict[str, Mark]) -> str:
    return marks[WHOLE].instruction.strip() if WHOLE in marks else ""
