"""Run → Condition → Trial → Response → Score."""

import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.urls import reverse

from simulacra_site.accounts.models import Project, User
from simulacra_site.jobs.models import Job
from simulacra_site.llm.models import LanguageModel, Outcome
from simulacra_site.records import AboutSubjects, Record, append_only
from simulation.models import Agent


class Run(Record):
    project = models.ForeignKey(Project, models.PROTECT, related_name="runs")
    number = models.PositiveIntegerField(help_text="Counts from 1 within the project.")
    name = models.CharField(max_length=200)
    instrument = models.CharField(max_length=60)
    seed = models.BigIntegerField()
    repeats = models.PositiveIntegerField()
    options = models.JSONField(default=dict, help_text="The instrument's own settings.")
    prompts = models.JSONField(default=dict, help_text="The instrument's wording, by name.")
    materials = models.JSONField(default=dict, help_text="Copies of what the options point to.")
    job = models.OneToOneField(Job, models.PROTECT, related_name="run")
    started_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    is_sample = models.BooleanField(default=False)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_run_per_number")]
        triggers = [append_only("instrument", "seed", "repeats", "options", "prompts", "materials", "job_id")]

    def __str__(self) -> str:
        return f"Run {self.number}: {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("runs:detail", args=[self.project_id, self.pk])

    @property
    def condition_labels(self) -> list[str]:
        return [each.label for each in self.conditions.all()]


class Condition(Record):
    run = models.ForeignKey(Run, models.PROTECT, related_name="conditions")
    position = models.PositiveIntegerField()
    label = models.CharField(max_length=200, help_text="What reports call it; unique in its run.")
    method = models.CharField(max_length=60)
    model = models.ForeignKey(LanguageModel, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["run", "position"], name="one_condition_per_position"),
            models.UniqueConstraint(fields=["run", "label"], name="one_condition_per_label"),
        ]
        triggers = [append_only()]


class Item(Record, AboutSubjects):
    """A question or scenario as this run froze it for one subject. Every method gets the same."""

    run = models.ForeignKey(Run, models.PROTECT, related_name="items")
    subject = models.UUIDField()
    subject_name = models.CharField(max_length=200)
    fingerprint = models.CharField(max_length=64, help_text="Of the subject's content; it seeds what is shuffled.")
    version = models.ForeignKey("characters.CharacterVersion", models.PROTECT, null=True, related_name="+")
    position = models.PositiveIntegerField()
    key = models.CharField(max_length=100)
    text = models.TextField()
    data = models.JSONField(default=dict, help_text="What the instrument needs to ask and to score it.")
    tags = ArrayField(models.CharField(max_length=200), default=list)
    series = models.CharField(
        max_length=100, blank=True, help_text="Items of a series are asked in order, with memory."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "subject", "key"], name="one_item_per_subject")]
        triggers = [append_only()]


class Trial(Record):
    """One item put to one agent once."""

    condition = models.ForeignKey(Condition, models.PROTECT, related_name="trials", db_index=False)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="+")
    item = models.ForeignKey(Item, models.PROTECT, related_name="trials")
    repetition = models.PositiveIntegerField(help_text="Counts from 1.")
    position = models.PositiveIntegerField(default=0, help_text="In the order of asking, within the repetition.")
    job_item = models.UUIDField(
        db_index=True, default=uuid.uuid4, help_text="Its key in the job and the ledger. A series shares one."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["condition", "item", "repetition"], name="one_trial_each")]
        triggers = [append_only()]


class Response(AboutSubjects):
    trial = models.OneToOneField(Trial, models.PROTECT, primary_key=True, related_name="response")
    outcome = models.CharField(max_length=20, choices=Outcome)
    text = models.TextField(blank=True, help_text="Without the model's hidden reasoning.")
    answer = models.JSONField(
        null=True, help_text="A closed answer as read, or an open one's text. Null unless answered."
    )
    trace = models.JSONField(default=dict, help_text="What the method recalled, thought and felt.")
    degraded = models.BooleanField(default=False, help_text="An inner agent gave nothing, or a prompt was shortened.")

    class Meta:
        indexes = [
            models.Index(fields=["trial"], condition=models.Q(degraded=True), name="degraded_responses"),
            models.Index(fields=["outcome"], condition=~models.Q(outcome="answered"), name="unanswered_responses"),
        ]
        triggers = [append_only()]

    @property
    def shown(self) -> str:
        if self.answer is None:
            return self.text
        return "; ".join(map(str, self.answer)) if isinstance(self.answer, list) else str(self.answer)


class Score(models.Model):
    """Only an answered response has one. It can be recomputed without calling a model."""

    response = models.ForeignKey(Response, models.PROTECT, related_name="scores", db_index=False)
    scorer = models.CharField(max_length=60, help_text="The scoring rule and its version.")
    value = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["response", "scorer"], name="one_score_per_scorer")]
        triggers = [append_only()]
