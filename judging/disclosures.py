"""What a reader of a study's results must be told about how it went. Judges are named by pseudonym."""

from collections import Counter

from django.db.models import OuterRef, Q, Subquery

from judging import key
from judging.models import Kind, Side, Study, Task, Waiver
from judging.panels import seated_conflicts
from judging.seats import unfinished_seats
from simulacra_site.text import counted


def disclosures(study: Study) -> list[str]:
    """Sentences for the report and the export. None says which method gave which answer."""
    return [*_design(study), *_answers(study), *_judges(study), *_after_guessing(study)]


def _design(study: Study) -> list[str]:
    notes = [] if study.closed_at else ["Judging had not been closed, so no figure is final."]
    if study.is_sample and not study.is_rehearsal:
        notes.append(
            "This is the sample study. Its four judges are separate identities that one person can try in turn, so "
            "its judging is neither independent nor blind. It shows how the product works and is not evidence."
        )
    if study.is_rehearsal:
        notes.append("This is a rehearsal: every judge was a model, and every rating is model-labelled.")
    elif not study.pass_mark:
        notes.append("Readers took no test on the life story.")
    source = key.source_of(study)
    if source.run.repeats > 1:
        notes.append(f"The run has {source.run.repeats} repetitions; only repetition {source.repetition} was judged.")
    arms = key.arms_of(study)
    for arm in arms:
        if arm.condition is None:
            notes.append(f"The answers of “{arm.label}” were imported: {arm.origin}")
    small = {arm.condition.model for arm in arms if arm.condition}
    notes += [
        f"{model} is a very small local model. It is for trying the product, not for research."
        for model in small
        if model.is_for_trying_only
    ]
    return notes


def _answers(study: Study) -> list[str]:
    notes = [
        f"Not judged, and not scored as zero: {counted(count, 'answer')} of {label} ({reason})."
        for (label, reason), count in sorted(key.left_out_counts(study).items())
    ]
    notes += [
        f"Judged as it stood: {counted(count, 'answer')} of {label} ({outcome})."
        for (label, outcome), count in sorted(key.unanswered_counts(study).items())
    ]
    notes += [
        f"The scan found: {each.summary} Decision: {each.get_choice_display().lower()}. {each.reason}".strip()
        for each in key.standing_decisions(study)
    ]
    return notes


def _judges(study: Study) -> list[str]:
    notes = []
    for waiver in Waiver.objects.filter(judge__study=study).select_related("judge", "case").order_by("created_at"):
        about = f" ({waiver.case})" if waiver.case else ""
        notes.append(
            f"Conflict waived: {waiver.judge.pseudonym} {waiver.get_conflict_display()}{about}. Reason: {waiver.reason}"
        )
    for conflict in seated_conflicts(study):
        about = f" ({conflict.case})" if conflict.case else ""
        notes.append(
            f"Conflict that arose after opening, not waived: {conflict.judge.pseudonym} {conflict.kind.label}{about}."
        )
    for judge in study.judges.all():
        if judge.left_at and study.opened_at and judge.left_at > study.opened_at:
            notes.append(f"{judge.pseudonym} left the study. Reason: {judge.left_reason}")
        if judge.excluded_at:
            late = " after unblinding" if study.unblinded_at and judge.excluded_at > study.unblinded_at else ""
            notes.append(f"{judge.pseudonym} was excluded{late}. Reason: {judge.excluded_reason}")
    done = Task.objects.filter(judge__study=study, judge__is_shadow=False).exclude(done_at=None)
    if count := done.filter(set_aside=True).count():
        notes.append(f"Kept but not counted: {counted(count, 'task')} done in seats that their judges left unfinished.")
    if count := done.filter(set_aside=False, declined=True).count():
        notes.append(f"Judges said that they could not judge {counted(count, 'task')}; those count in no score.")
    if count := unfinished_seats(study).filter(is_shadow=False).count():
        notes.append(f"The judging is incomplete: {counted(count, 'seat')} with work left undone.")
    return notes


def _after_guessing(study: Study) -> list[str]:
    """Guessing comes last, but an observer can still correct a score, or be given a dropout's seat."""
    if not study.guesses:
        return []
    guesses = Task.objects.filter(judge=OuterRef("judge"), kind=Kind.GUESS).exclude(done_at=None).order_by("done_at")
    first_guess = Subquery(guesses.values("done_at")[:1])
    tasks = Task.objects.filter(judge__study=study, judge__side=Side.OBSERVER, packet__purpose="real", set_aside=False)
    late = tasks.exclude(kind=Kind.GUESS).filter(
        Q(done_at__gt=first_guess) | Q(corrections__created_at__gt=first_guess)
    )
    counts = Counter(task.judge.pseudonym for task in late.distinct().select_related("judge").order_by("judge__number"))
    return [
        f"{name} did or changed {counted(count, 'task')} after guessing, which told them what is compared."
        for name, count in counts.items()
    ]
