"""The key: which method gave which answer. Only this module reads its tables, and no judge's page imports it.

Answers can be read by method while a study is a draft, and again once it is unblinded. In between, they cannot.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db import models

from experiments.models import Condition, Run
from judging.models import Case, Packet, Study
from simulacra_site.accounts.models import User
from simulacra_site.errors import UserError
from simulacra_site.records import AboutSubjects, Record, append_only


class Source(models.Model):
    study = models.OneToOneField(Study, models.PROTECT, primary_key=True, related_name="+")
    run = models.ForeignKey(Run, models.PROTECT, related_name="+")
    repetition = models.PositiveIntegerField()

    class Meta:
        triggers = [append_only()]


class Arm(Record):
    """One method in a study: a condition of its run, or answers imported from a file."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="+")
    position = models.PositiveIntegerField()
    label = models.CharField(max_length=200)
    condition = models.ForeignKey(Condition, models.PROTECT, null=True, related_name="+")
    origin = models.TextField(blank=True, help_text="Where imported answers came from.")
    description = models.CharField(max_length=200, help_text="Its entry in the study's `guess_options`.")

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["study", "label"], name="one_arm_per_label")]


class Answer(Record, AboutSubjects):
    """What one method said to one scenario, as it came. There is a row even where nothing came."""

    arm = models.ForeignKey(Arm, models.CASCADE, related_name="+")
    case = models.ForeignKey(Case, models.PROTECT, related_name="+")
    number = models.PositiveIntegerField()
    scenario_key = models.CharField(max_length=100)
    scenario = models.TextField()
    trial_id = models.UUIDField(null=True)
    outcome = models.CharField(max_length=20, help_text="An `Outcome`, or “missing”.")
    text = models.TextField(blank=True)
    left_out = models.CharField(max_length=200, blank=True, help_text="Why judges were not shown it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["arm", "case", "number"], name="one_answer_per_scenario")]


class ScanDecision(Record):
    class Choice(models.TextChoices):
        KEEP = "keep", "Show them as they are"
        STRIP = "strip", "Remove the marking"
        LEAVE_OUT = "leave-out", "Leave those answers out"

    study = models.ForeignKey(Study, models.PROTECT, related_name="+")
    finding = models.CharField(max_length=100)
    summary = models.TextField()
    choice = models.CharField(max_length=20, choices=Choice)
    reason = models.TextField(blank=True)
    decided_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    applied = models.BooleanField(default=False, help_text="It was the one that stood when the study opened.")

    class Meta:
        triggers = [append_only("finding", "summary", "choice", "reason", "decided_by_id")]


class Entry(models.Model):
    portfolio = models.OneToOneField(Packet, models.PROTECT, primary_key=True, related_name="+")
    arm = models.ForeignKey(Arm, models.PROTECT, related_name="+")

    class Meta:
        triggers = [append_only()]


class StillBlind(UserError):
    def __init__(self) -> None:
        super().__init__("Which method gave which answer stays hidden until the study is closed and unblinded.")


@dataclass(frozen=True)
class Key:
    """`arm_of` maps the id of a portfolio (a packet's `portfolio_id`) to its method."""

    arms: list[Arm]
    arm_of: dict[UUID, Arm]


def reveal(study: Study) -> Key:
    _require(study, Study.Status.UNBLINDED)
    arms = {arm.pk: arm for arm in arms_of(study)}
    entries = Entry.objects.filter(arm__study=study).values_list("portfolio_id", "arm_id")
    return Key(list(arms.values()), {portfolio: arms[arm] for portfolio, arm in entries})


def answers_of(study: Study) -> list[Answer]:
    _require(study, Study.Status.DRAFT, Study.Status.UNBLINDED)
    arms = models.Prefetch("arm", Arm.objects.select_related("condition__model"))
    answers = Answer.objects.filter(arm__study=study).prefetch_related(arms, "case")
    return list(answers.order_by("case__name", "case__character_id", "number", "arm__position"))


def places_of(study: Study) -> list[Answer]:
    """One answer, without its text, for each scenario of each character."""
    _require(study, Study.Status.DRAFT, Study.Status.UNBLINDED)
    order = ("case__name", "case__character_id", "number")
    answers = Answer.objects.filter(arm__study=study).defer("text").prefetch_related("case")
    return list(answers.order_by(*order, "-arm__position").distinct(*order))


def count_answers(study: Study) -> int:
    return Answer.objects.filter(arm__study=study).count()


def arms_of(study: Study) -> list[Arm]:
    """The methods that are compared, which says nothing of any answer."""
    return list(Arm.objects.filter(study=study).select_related("condition__model__endpoint"))


def source_of(study: Study) -> Source:
    return Source.objects.select_related("run").get(study=study)


def studies_of(run: Run) -> models.QuerySet[Study]:
    return Study.objects.filter(pk__in=Source.objects.filter(run=run).values("study"))


def left_out_counts(study: Study) -> Counter[tuple[str, str]]:
    """How many answers were not shown, by method and reason."""
    return Counter(Answer.objects.filter(arm__study=study).exclude(left_out="").values_list("arm__label", "left_out"))


def unanswered_counts(study: Study) -> Counter[tuple[str, str]]:
    """How many refused or cut-off answers were shown all the same, by method and outcome."""
    shown = Answer.objects.filter(arm__study=study, left_out="").exclude(outcome="answered")
    return Counter(shown.values_list("arm__label", "outcome"))


def decisions_of(study: Study) -> dict[str, ScanDecision]:
    """The latest decision on each finding."""
    decisions = ScanDecision.objects.filter(study=study).select_related("decided_by").order_by("created_at")
    return {decision.finding: decision for decision in decisions}


def standing_decisions(study: Study) -> list[ScanDecision]:
    return list(ScanDecision.objects.filter(study=study, applied=True).order_by("created_at"))


def record_source(*, study: Study, run: Run, repetition: int) -> None:
    Source.objects.create(study=study, run=run, repetition=repetition)


def record_arm(arm: Arm, answers: Sequence[Answer]) -> None:
    _require(arm.study, Study.Status.DRAFT)
    arm.position = 1 + max((each.position for each in arms_of(arm.study)), default=0)
    arm.save()
    Answer.objects.bulk_create(answers, batch_size=1000)


def remove_arm(arm: Arm) -> None:
    _require(arm.study, Study.Status.DRAFT)
    arm.delete()


def describe_arms(study: Study, descriptions: Mapping[UUID, str]) -> None:
    _require(study, Study.Status.DRAFT)
    for arm, description in descriptions.items():
        Arm.objects.filter(study=study, pk=arm).update(description=description)


def record_decision(decision: ScanDecision) -> None:
    _require(decision.study, Study.Status.DRAFT)
    decision.save()


def seal(*, portfolios: Iterable[tuple[Packet, Arm]], left_out: Sequence[Answer], applied: list[UUID]) -> None:
    ScanDecision.objects.filter(pk__in=applied).update(applied=True)
    Entry.objects.bulk_create([Entry(portfolio=packet, arm=arm) for packet, arm in portfolios], batch_size=1000)
    Answer.objects.bulk_update(left_out, ["left_out"], batch_size=1000)


def _require(study: Study, *states: str) -> None:
    # Asks the database, since the caller's copy of the study may be old.
    if not Study.objects.filter(pk=study.pk, status__in=states).exists():
        raise StillBlind
