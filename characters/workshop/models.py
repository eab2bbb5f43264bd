"""Pools and candidates; a character's stages, their revisions and reviews; and what reviewers have in hand."""

from functools import cached_property

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import F, Q
from django.urls import reverse
from django.utils import timezone

from characters.content import Profile
from characters.models import Character, CharacterVersion
from characters.workshop import invariants
from characters.workshop.passages import Passage, digest_of, load
from characters.workshop.pool_data import Pools
from characters.workshop.shapes import Kind
from simulacra_site.accounts.models import Project, User
from simulacra_site.jobs.models import Job
from simulacra_site.llm.models import LanguageModel, Outcome
from simulacra_site.records import AboutSubjects, Record, append_only


class Policy(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    two_approvals = models.BooleanField(default=False)
    no_own_edits = models.BooleanField(default=False)
    model_checks = models.BooleanField(default=False)


class PoolVersion(Record):
    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    number = models.PositiveIntegerField()
    data = models.JSONField(help_text="A `Pools`.")
    note = models.TextField(help_text="What changed.")
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_pool_version_per_number")]
        triggers = [append_only()]

    def get_absolute_url(self) -> str:
        return reverse("workshop:pools", args=[self.project_id])

    @cached_property
    def pools(self) -> Pools:
        return Pools.model_validate(self.data)


class Draw(Record):
    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    pool_version = models.ForeignKey(PoolVersion, models.PROTECT, related_name="+")
    seed = models.BigIntegerField()
    pins = models.JSONField(default=dict)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+", help_text="That ranks its candidates.")

    def get_absolute_url(self) -> str:
        return reverse("workshop:board", args=[self.project_id, self.pk])


class Candidate(Record):
    """The character that it becomes takes its id, so sightings of it and calls about it carry over."""

    draw = models.ForeignKey(Draw, models.PROTECT, related_name="candidates")
    position = models.PositiveIntegerField()
    data = models.JSONField(help_text="A `Profile`.")
    outcome = models.CharField(max_length=20, choices=Outcome, blank=True, help_text="Of asking a model about it.")
    plausibility = models.PositiveSmallIntegerField(null=True)
    reason = models.TextField(blank=True)

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["draw", "position"], name="one_candidate_per_position")]

    @cached_property
    def profile(self) -> Profile:
        return Profile.model_validate(self.data)


class Draft(models.Model):
    """A character in the workshop. Every change to its stages first locks this row."""

    character = models.OneToOneField(Character, models.PROTECT, primary_key=True, related_name="draft")
    candidate = models.OneToOneField(Candidate, models.PROTECT, null=True, related_name="draft")
    pool_version = models.ForeignKey(PoolVersion, models.PROTECT, related_name="+")
    first_profile = models.JSONField(help_text="As drawn or entered.")
    seed = models.BigIntegerField()
    rounds = models.PositiveIntegerField()
    review_every = models.PositiveIntegerField()
    is_set_aside = models.BooleanField(default=False)

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(review_every__gte=1), name="reviews_at_least_a_round_apart")]

    def get_absolute_url(self) -> str:
        return reverse("workshop:character", args=[self.character.project_id, self.pk])

    @property
    def copied_from(self) -> CharacterVersion | None:
        """The sealed version that the stages were last filled from, if they were not all written here."""
        copy = Revision.objects.filter(stage__draft=self, copy_of__isnull=False).order_by("created_at").last()
        return copy.copy_of if copy else None


class Stage(Record):
    class Status(models.TextChoices):
        WAITING = "waiting", "Not started"
        WRITING = "writing", "Being written"
        REVIEW = "review", "Awaiting review"
        APPROVED = "approved"
        STALE = "stale"

    draft = models.ForeignKey(Draft, models.PROTECT, related_name="stages")
    kind = models.PositiveSmallIntegerField(choices=Kind)
    status = models.CharField(max_length=20, choices=Status, default=Status.WAITING)
    since = models.DateTimeField(default=timezone.now)
    current_revision = models.OneToOneField("Revision", models.PROTECT, null=True, related_name="+")
    approved_revision = models.OneToOneField("Revision", models.PROTECT, null=True, related_name="+")
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+", help_text="That is writing it.")

    class Meta:
        ordering = ["kind"]
        constraints = [
            models.UniqueConstraint(fields=["draft", "kind"], name="one_stage_per_kind"),
            models.CheckConstraint(
                condition=~Q(status="approved")
                | Q(
                    approved_revision=F("current_revision"),
                    approved_revision__isnull=False,
                    current_revision__isnull=False,
                ),
                name="approved_means_the_current_revision",
            ),
        ]
        triggers = [invariants.APPROVED_BY_A_PERSON]

    def get_absolute_url(self) -> str:
        return reverse("workshop:stage", args=[self.draft.character.project_id, self.draft_id, self.part.slug])

    @property
    def part(self) -> Kind:
        return Kind(self.kind)

    @property
    def approved_number(self) -> int:
        return self.approved_revision.number if self.approved_revision else 0


class Revision(Record):
    class Origin(models.TextChoices):
        DRAWN = "drawn", "Drawn from the pools"
        WRITTEN = "written", "Written by a model"
        EDITED = "edited"
        RESTORED = "restored"
        CARRIED = "carried", "Carried over"
        COPIED = "copied", "Copied from the sealed version"

    stage = models.ForeignKey(Stage, models.PROTECT, related_name="revisions")
    number = models.PositiveIntegerField()
    based_on = models.ForeignKey(
        "self", models.PROTECT, null=True, related_name="+", help_text="The approved revision of the stage before."
    )
    data = models.JSONField(help_text="A list of `Passage`.")
    origin = models.CharField(max_length=20, choices=Origin)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    model = models.ForeignKey(LanguageModel, models.PROTECT, null=True, related_name="+")
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+", help_text="Its ledger has the prompts.")
    copy_of = models.ForeignKey(CharacterVersion, models.PROTECT, null=True, related_name="+")
    note = models.TextField(blank=True)
    problems = models.JSONField(default=list, help_text="Model answers that could not be used: what, why and text.")
    rounds = models.PositiveIntegerField(default=0, help_text="Of expansion, so far.")
    is_complete = models.BooleanField(default=True, help_text="False for a story that goes on once this is approved.")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["stage", "number"], name="one_revision_per_number")]
        triggers = [append_only(), invariants.FROM_THE_APPROVED_STAGE_BEFORE, invariants.MAKES_LATER_STAGES_STALE]

    def get_absolute_url(self) -> str:
        draft = self.stage.draft
        return reverse("workshop:revision", args=[draft.character.project_id, draft.pk, self.pk])

    @cached_property
    def passages(self) -> list[Passage]:
        return load(self.data)


class Review(Record):
    class Verdict(models.TextChoices):
        APPROVED = "approved"
        REJECTED = "rejected"

    revision = models.ForeignKey(Revision, models.PROTECT, related_name="reviews")
    reviewer = models.ForeignKey(User, models.PROTECT, related_name="+")
    verdict = models.CharField(max_length=20, choices=Verdict)
    note = models.TextField(blank=True)
    is_standing = models.BooleanField(default=False, help_text="Whether all later writing of the stage follows it.")

    class Meta:
        ordering = ["created_at"]
        constraints = [models.UniqueConstraint(fields=["revision", "reviewer", "verdict"], name="one_review_each")]
        triggers = [append_only(), invariants.OF_THE_CURRENT_REVISION]


class Sealing(models.Model):
    """Ties a version to the revisions that it was made of, through the last stage's `based_on`."""

    version = models.OneToOneField(CharacterVersion, models.PROTECT, primary_key=True, related_name="+")
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="+")

    class Meta:
        triggers = [append_only()]


class Mark(models.Model):
    """What one reviewer has decided or typed about one passage, and not yet made into a revision."""

    class Decision(models.TextChoices):
        ACCEPT = "accept"
        EDIT = "edit"
        REJECT = "reject"
        REDO = "redo", "Send back"

    stage = models.ForeignKey(Stage, models.CASCADE, related_name="marks")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    passage = models.CharField(max_length=40)
    decision = models.CharField(max_length=20, choices=Decision, blank=True)
    seen = models.ForeignKey(Revision, models.PROTECT, related_name="+")
    baseline = models.ForeignKey(
        Revision, models.PROTECT, null=True, related_name="+", help_text="What rejecting the passage goes back to."
    )
    typed = models.JSONField(default=dict)
    instruction = models.TextField(blank=True)
    comment = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stage", "user", "passage"], name="one_mark_per_passage")]

    @property
    def digest(self) -> str:
        return digest_of([self.decision, self.typed, self.instruction, self.comment])

    @property
    def holds_work(self) -> bool:
        """Whether something would be lost if it were never carried out."""
        is_edit = self.decision == self.Decision.EDIT and bool(self.typed)
        return is_edit or self.decision == self.Decision.REJECT or bool(self.comment.strip())


class Comment(Record):
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="comments")
    passage = models.CharField(max_length=40)
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    text = models.TextField()

    class Meta:
        ordering = ["created_at"]
        triggers = [append_only()]


class Attention(models.Model):
    """When a reviewer last had a stage open, and how long they have been active on it."""

    stage = models.ForeignKey(Stage, models.CASCADE, related_name="attention")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    seconds = models.FloatField(default=0)
    seen_at = models.DateTimeField(default=timezone.now)
    is_open = models.BooleanField(default=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stage", "user"], name="one_attention_each")]


class Piece(models.Model):
    """What one item of a writing job made. A job's pieces become a revision when it ends."""

    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    key = models.CharField(max_length=100)
    data = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "key"], name="one_piece_per_item")]


class ParagraphNote(AboutSubjects):
    """A paragraph's summary and vectors, kept so that a round of expansion pays only for what it changed."""

    draft = models.ForeignKey(Draft, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=20)
    embedding_model = models.ForeignKey(LanguageModel, models.PROTECT, related_name="+")
    summary = models.TextField()
    vector = ArrayField(models.FloatField())
    elaborateness = models.FloatField(help_text="Cosine of the paragraph to its summary.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["draft", "digest", "embedding_model"], name="one_note_per_paragraph")
        ]


class ModelCheck(models.Model):
    """What a model found in one passage, as it read at the time, beside one profile."""

    stage = models.ForeignKey(Stage, models.CASCADE, related_name="model_checks")
    digest = models.CharField(max_length=20)
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    outcome = models.CharField(max_length=20, choices=Outcome, blank=True, help_text="Blank until it is answered.")
    findings = models.JSONField(default=list, help_text="Each has a kind, a reason, and a quote found in the text.")
    unverified = models.PositiveIntegerField(default=0, help_text="Findings whose quotation is not in the text.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stage", "digest"], name="one_check_per_text")]
