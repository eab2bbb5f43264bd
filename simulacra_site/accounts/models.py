"""Projects, the people in them, the links that let them in, and what they have seen and done."""

from typing import Any, ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone

from simulacra_site.records import Record, append_only


class Role(models.TextChoices):
    RESEARCHER = "researcher"
    REVIEWER = "reviewer"
    JUDGE = "judge"


class Project(models.Model):
    name = models.CharField(max_length=200, unique=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    archived_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("overview", args=[self.pk])

    @property
    def is_archived(self) -> bool:
        return self.archived_at is not None


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email__iexact=username or "")

    def create_user(self, email: str | None = None, password: str | None = None, **fields: Any) -> "User":
        user = self.model(email=email.lower() if email else None, **fields)
        user.set_password(password)
        user.save()
        return user

    def create_superuser(self, email: str, password: str | None = None, **fields: Any) -> "User":
        return self.create_user(email, password, is_administrator=True, **fields)


class User(Record, AbstractBaseUser):
    name = models.CharField(max_length=200)
    # Someone who only ever comes by a link has no address.
    email = models.EmailField("e-mail address", unique=True, null=True)  # noqa: DJ001
    is_administrator = models.BooleanField(default=False)
    is_active = models.BooleanField(default=True)
    university_id = models.TextField(  # noqa: DJ001
        unique=True, null=True, editable=False, help_text="The issuer and subject that OpenID Connect knows them by."
    )
    reset_at = models.DateTimeField(null=True, editable=False, help_text="When their password was last reset.")

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = EMAIL_FIELD = "email"
    REQUIRED_FIELDS = ["name"]

    class Meta:
        constraints = [
            models.UniqueConstraint(
                Lower("email"), name="one_account_per_address", violation_error_message="That address has an account."
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def comes_only_by_university(self) -> bool:
        return bool(self.university_id) and not self.has_usable_password()


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user", "role"], name="one_grant_per_role")]


class Link(Record):
    """An address that lets its holder in. Its token is the id, signed, so the table alone opens nothing."""

    class Purpose(models.TextChoices):
        SIGN_IN = "sign-in", "Sign-in"
        INVITATION = "invitation"
        JUDGING = "judging"
        RESET = "reset", "Password reset"

    purpose = models.CharField(max_length=20, choices=Purpose)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="links")
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="links")
    roles = ArrayField(models.CharField(max_length=20, choices=Role), default=list)
    label = models.CharField(max_length=200, blank=True)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)
    used_at = models.DateTimeField(null=True)


class Sighting(models.Model):
    """Someone saw something that may bar them from judging. This cannot be worked out later."""

    class Kind(models.TextChoices):
        CHARACTER = "character", "saw the character's profile or story"
        CHAT = "chat", "chatted with the character"
        RUN = "run", "saw the run"

    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    user = models.ForeignKey(User, models.PROTECT, related_name="sightings")
    kind = models.CharField(max_length=20, choices=Kind)
    target = models.UUIDField()
    first_seen_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "kind", "target"], name="one_first_sighting")]
        triggers = [append_only()]


class Event(models.Model):
    """The audit log: acts that a lab may have to account for."""

    project = models.ForeignKey(Project, models.PROTECT, null=True, related_name="events")
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    action = models.CharField(max_length=60)
    target = models.UUIDField(null=True, db_index=True)
    detail = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        triggers = [append_only()]
