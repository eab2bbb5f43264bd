"""A project's bank, who agreed to be in it, who may use it, and what they asked."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.urls import reverse
from django.utils import timezone

from characters.interviews.models import Participant
from experiments.models import Run
from simulacra_site.accounts.models import Project, User
from simulacra_site.llm.models import LanguageModel
from simulacra_site.records import Record, append_only

SMALLEST_GROUP = 10


class Tier(models.IntegerChoices):
    """Each includes those below it."""

    FIXED = 1, "Fixed instruments, with results for groups"
    REVIEWED = 2, "Proposed questions after review, with results for groups"
    OPEN = 3, "Open questions, with individual answers"


class Bank(Record):
    project = models.OneToOneField(Project, models.PROTECT, related_name="bank")
    title = models.CharField(max_length=200)
    description = models.TextField(help_text="Shown to anyone who has the address.")
    is_open = models.BooleanField(default=False)
    method = models.CharField(max_length=60)
    model = models.ForeignKey(LanguageModel, models.PROTECT, related_name="+")
    strata = ArrayField(models.CharField(max_length=200), default=list, help_text="The demographics that it splits by.")
    instruments = ArrayField(models.CharField(max_length=200), default=list, help_text="The fixed ones.")

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("bank:apply", args=[self.pk])


class BankConsent(Record):
    """The highest tier that may use a person's agent. The latest one holds, and without one there is none."""

    participant = models.ForeignKey(Participant, models.PROTECT, related_name="bank_consents")
    tier = models.PositiveSmallIntegerField(help_text="A `Tier`, or 0.")
    text = models.TextField(help_text="The words that they chose, or the basis that a researcher recorded.")
    recorded_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["-created_at"]
        triggers = [append_only()]


class Cohort(Record):
    """People of one stratum, who are counted all together or not at all."""

    bank = models.ForeignKey(Bank, models.PROTECT, related_name="cohorts")
    stratum = models.TextField()
    size = models.PositiveSmallIntegerField(help_text="As it was formed.")

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(size__gte=SMALLEST_GROUP), name="no_small_cohort")]
        triggers = [append_only()]


class Member(models.Model):
    """A person is in one cohort for good."""

    participant = models.OneToOneField(Participant, models.PROTECT, primary_key=True, related_name="bank_place")
    cohort = models.ForeignKey(Cohort, models.PROTECT, related_name="members")

    class Meta:
        triggers = [append_only()]


class Access(Record):
    """An outside researcher's application, and what an administrator made of it."""

    class Status(models.TextChoices):
        APPLIED = "applied", "Waiting for a decision"
        GRANTED = "granted"
        DECLINED = "declined"
        REVOKED = "revoked"

    bank = models.ForeignKey(Bank, models.PROTECT, related_name="accesses")
    user = models.ForeignKey(User, models.PROTECT, related_name="bank_accesses")
    name = models.CharField(max_length=200, help_text="As they applied, which is what participants are shown.")
    institution = models.CharField(max_length=200)
    purpose = models.TextField()
    ethics = models.TextField()
    wanted = models.PositiveSmallIntegerField(choices=Tier)
    status = models.CharField(max_length=20, choices=Status, default=Status.APPLIED)
    tier = models.PositiveSmallIntegerField(choices=Tier, null=True)
    expires_at = models.DateTimeField(null=True)
    limit = models.DecimalField(max_digits=12, decimal_places=2, null=True, help_text="Dollars, over all its requests.")
    note = models.TextField(blank=True, help_text="From the administrator to them.")

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            models.CheckConstraint(
                condition=~models.Q(status="granted")
                | models.Q(tier__isnull=False, expires_at__isnull=False, limit__isnull=False),
                name="a_grant_has_bounds",
            ),
            models.UniqueConstraint(
                fields=["bank", "user"], condition=models.Q(status="applied"), name="one_application_at_a_time"
            ),
        ]
        triggers = [append_only("bank_id", "user_id", "name", "institution", "purpose", "ethics")]

    def get_absolute_url(self) -> str:
        return reverse("bank:desk", args=[self.pk])

    @property
    def is_live(self) -> bool:
        return self.status == self.Status.GRANTED and self.expires_at is not None and self.expires_at > timezone.now()

    def reaches(self, tier: int) -> bool:
        return self.is_live and (self.tier or 0) >= tier

    @property
    def standing(self) -> str:
        return "Expired" if self.status == self.Status.GRANTED and not self.is_live else self.get_status_display()


class Request(Record):
    """One instrument or one set of questions, put to the bank once."""

    class Status(models.TextChoices):
        PROPOSED = "proposed", "Waiting for review"
        DECLINED = "declined"
        ASKED = "asked"
        RETIRED = "retired"

    access = models.ForeignKey(Access, models.PROTECT, related_name="requests")
    tier = models.PositiveSmallIntegerField(choices=Tier, help_text="That this kind of request needs.")
    title = models.CharField(max_length=200)
    instrument = models.CharField(max_length=200, blank=True)
    questions = models.JSONField(null=True, help_text="A questionnaire, if it is not a fixed instrument.")
    status = models.CharField(max_length=20, choices=Status, default=Status.PROPOSED)
    note = models.TextField(blank=True, help_text="From the reviewer.")
    run = models.OneToOneField(Run, models.PROTECT, null=True, related_name="bank_request")

    class Meta:
        ordering = ["-created_at"]
        triggers = [append_only("access_id", "tier", "title", "instrument", "questions")]

    def get_absolute_url(self) -> str:
        return reverse("bank:request", args=[self.access_id, self.pk])
