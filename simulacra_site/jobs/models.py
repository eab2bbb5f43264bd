"""A job and its items. These rows, not Redis, say what is left to do."""

from decimal import Decimal

from django.db import models
from django.db.models.functions import Now
from django.urls import reverse

from simulacra_site.accounts.models import Project, Role, User
from simulacra_site.jobs.steps import Step, last_step
from simulacra_site.records import Record


class Job(Record):
    class Status(models.TextChoices):
        QUEUED = "queued", "Waiting for a worker"
        RUNNING = "running"
        PAUSED = "paused"
        FINISHED = "finished"
        FAILED = "failed", "Stopped with failures"
        CANCELLED = "cancelled"

    ACTIVE = (Status.QUEUED, Status.RUNNING)

    project = models.ForeignKey(Project, models.PROTECT, related_name="jobs")
    started_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    title = models.CharField(max_length=300)
    task = models.CharField(max_length=200, help_text="Dotted path of the Task class.")
    arguments = models.JSONField(default=dict)
    queue = models.CharField(max_length=20, default="work")
    concurrency = models.PositiveIntegerField(default=1)
    shares = models.JSONField(default=dict, help_text="Each worker's part of the concurrency, by its lease.")
    role = models.CharField(
        max_length=20, choices=Role, default=Role.RESEARCHER, help_text="Who, besides researchers, may steer it."
    )
    status = models.CharField(max_length=20, choices=Status, default=Status.QUEUED, db_index=True)
    message = models.TextField(blank=True, help_text="Why it paused or failed.")
    total = models.PositiveIntegerField()
    done = models.PositiveIntegerField(default=0)
    failed = models.PositiveIntegerField(default=0)
    working_seconds = models.FloatField(default=0)
    calls = models.PositiveIntegerField(default=0, help_text="To chat models. The cost covers embeddings too.")
    unpriced_calls = models.PositiveIntegerField(default=0)
    cost = models.DecimalField(max_digits=16, decimal_places=8, default=Decimal(0))
    budget = models.DecimalField(max_digits=12, decimal_places=4, null=True, help_text="Dollars it may not pass.")
    budget_used = models.DecimalField(
        max_digits=16,
        decimal_places=8,
        default=Decimal(0),
        help_text="The cost, with the worst case for calls of unknown cost.",
    )
    was_interrupted = models.BooleanField(
        default=False, help_text="A worker died or froze at it, so calls may have been billed that the ledger lacks."
    )
    pilot_items = models.PositiveIntegerField(null=True, help_text="It pauses after this many items, until resumed.")
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("jobs:progress", args=[self.project_id, self.pk])

    @property
    def is_active(self) -> bool:
        return self.status in self.ACTIVE

    @property
    def can_resume(self) -> bool:
        return self.status in (self.Status.PAUSED, self.Status.FAILED)

    @property
    def step(self) -> Step | None:
        return last_step(self.pk) if self.status == self.Status.RUNNING else None

    @property
    def seconds_left(self) -> float | None:
        settled = self.done + self.failed
        left = max(0, (self.pilot_items or self.total) - settled)
        return self.working_seconds / settled * left if settled and self.is_active else None


class Item(models.Model):
    class Status(models.TextChoices):
        PENDING = "pending"
        DONE = "done"
        FAILED = "failed"

    job = models.ForeignKey(Job, models.CASCADE, related_name="items", db_index=False)
    position = models.PositiveIntegerField()
    key = models.CharField(max_length=100, help_text="What the task knows this item by.")
    status = models.CharField(max_length=20, choices=Status, default=Status.PENDING)
    lease = models.UUIDField(null=True)
    leased_until = models.DateTimeField(null=True)
    times_leased = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "key"], name="one_item_per_key")]
        indexes = [
            models.Index(fields=["job", "position"], condition=models.Q(status="pending"), name="pending_items"),
            models.Index(fields=["job"], condition=models.Q(lease__isnull=False), name="leased_items"),
        ]


def live_leases() -> models.QuerySet[Item]:
    return Item.objects.filter(lease__isnull=False, leased_until__gt=Now())
