"""Tokens, what they are spending, and what keeps a repeated request from being paid for twice."""

from decimal import Decimal

from django.db import models

from simulacra_site.accounts.models import Project, User
from simulacra_site.jobs.models import Job
from simulacra_site.records import Record
from simulation.models import Utterance


class Token(Record):
    """Lets a program act as its owner in one project, with the roles that they hold at the time."""

    class Scope(models.TextChoices):
        READ = "read", "Read, and spend nothing"
        CHAT = "chat", "Only talk to characters, by the OpenAI-compatible route"
        FULL = "full", "Read, talk and launch runs"

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    name = models.CharField(max_length=100)
    scope = models.CharField(max_length=20, choices=Scope)
    digest = models.CharField(max_length=64, unique=True, help_text="The SHA-256 of the secret, which is not kept.")
    ending = models.CharField(max_length=4, help_text="Of the secret, to tell tokens apart by.")
    limit = models.DecimalField(max_digits=12, decimal_places=2, null=True, help_text="Dollars, over its whole life.")
    settled = models.DecimalField(
        max_digits=16, decimal_places=8, default=Decimal(0), help_text="Of the limit, used by jobs that have ended."
    )
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name


class Hold(models.Model):
    """A job whose budget comes out of a token's limit, until it ends and what it used is settled."""

    token = models.ForeignKey(Token, models.CASCADE, related_name="holds", db_index=False)
    job = models.ForeignKey(Job, models.CASCADE, related_name="+")
    used_before = models.DecimalField(max_digits=16, decimal_places=8, help_text="Before the token took it on.")
    is_turn = models.BooleanField(help_text="If so, a job that makes memories may follow it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["token", "job"], name="one_hold_per_job")]


class Receipt(models.Model):
    """What a request with an idempotency key made. It keeps an id, never the request or the answer."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    key = models.CharField(max_length=200)
    fingerprint = models.CharField(max_length=64)
    made = models.UUIDField(null=True, help_text="Null only within the transaction that makes it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "project", "key"], name="one_receipt_per_key")]


class Completion(models.Model):
    """A reply asked for by a stateless client, to be found again by the messages that led up to it."""

    utterance = models.OneToOneField(Utterance, models.CASCADE, primary_key=True, related_name="+")
    digest = models.CharField(max_length=64, db_index=True, help_text="Of the caller, the agent and the messages.")
    abandoned_at = models.DateTimeField(null=True, help_text="Its caller never got it, so a retry may have it.")
