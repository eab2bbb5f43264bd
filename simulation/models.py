"""Agents, the vectors they recall by, and their conversations."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.urls import reverse
from pgvector.django import VectorField

from characters.interviews.models import Transcript
from characters.models import CharacterVersion
from simulacra_site.accounts.models import Project, User
from simulacra_site.jobs.models import Job
from simulacra_site.llm.models import LanguageModel, Outcome
from simulacra_site.records import AboutSubjects, Record, append_only


class PromptSet(Record):
    """A researcher's edited copy of the prompts. Editing it again makes another."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="prompt_sets")
    name = models.CharField(max_length=100)
    texts = models.JSONField()
    saved_by = models.ForeignKey(User, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-created_at"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_prompt_set_per_name")]
        triggers = [append_only()]

    def __str__(self) -> str:
        return self.name


class Agent(Record):
    """Everything that decides how a subject is simulated. It never changes."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    subject = models.UUIDField()
    subject_name = models.CharField(max_length=200)
    version = models.ForeignKey(CharacterVersion, models.PROTECT, null=True, related_name="agents")
    material = models.JSONField(default=dict, help_text="What describes a subject that is not a character.")
    method = models.CharField(max_length=60)
    model = models.ForeignKey(LanguageModel, models.PROTECT, related_name="+")
    inner_model = models.ForeignKey(
        LanguageModel, models.PROTECT, null=True, related_name="+", help_text="For MACM's inner agents, if it differs."
    )
    embedding_model = models.ForeignKey(LanguageModel, models.PROTECT, null=True, related_name="+")
    parameters = models.JSONField(help_text="For decoding, such as the temperature.")
    prompt_set = models.ForeignKey(PromptSet, models.PROTECT, null=True, related_name="+")
    prompts = models.JSONField(help_text="The text of the prompt templates, by name.")
    digest = models.CharField(max_length=64, unique=True)

    class Meta:
        triggers = [append_only()]

    @property
    def consulted_model(self) -> LanguageModel:
        """For every call but the answer."""
        return self.inner_model or self.model


class Vector(AboutSubjects):
    """Of one of a version's memories or story chunks.

    There is no vector index on purpose: exact search within one character takes under a millisecond, and an
    approximate index with a filter misses neighbours.
    """

    class Kind(models.TextChoices):
        MEMORY = "memory"
        STORY = "story"

    version = models.ForeignKey(CharacterVersion, models.PROTECT, related_name="+", db_index=False)
    model = models.ForeignKey(LanguageModel, models.PROTECT, related_name="+", db_index=False)
    kind = models.CharField(max_length=20, choices=Kind)
    position = models.PositiveIntegerField()
    paragraph = models.PositiveIntegerField(null=True, help_text="Where in the story it starts.")
    text = models.TextField()
    embedding = VectorField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["version", "model", "kind", "position"], name="one_vector_per_text")
        ]


class Conversation(Record, AboutSubjects):
    class Kind(models.TextChoices):
        # Each speaker hears only the researcher.
        SEPARATE = "separate", "Conversation"
        GROUP = "group", "Focus group"

    project = models.ForeignKey(Project, models.PROTECT, related_name="conversations")
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.SEPARATE)
    title = models.CharField(max_length=300)
    topic = models.TextField(blank=True)
    instructions = models.TextField(blank=True, help_text="From a program. They follow the agent's own system prompt.")
    started_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    branched_from = models.ForeignKey("self", models.PROTECT, null=True, related_name="branches")

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("chat:conversation", args=[self.project_id, self.pk])


class Speaker(Record):
    """An agent's place in one conversation. What it remembers of that conversation hangs from here."""

    conversation = models.ForeignKey(Conversation, models.PROTECT, related_name="speakers")
    position = models.PositiveIntegerField()
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="+")
    label = models.CharField(max_length=500)

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["conversation", "position"], name="one_speaker_per_position")]


class Turn(Record):
    conversation = models.ForeignKey(Conversation, models.PROTECT, related_name="turns")
    number = models.PositiveIntegerField(help_text="Counts from 1.")
    stimulus = models.TextField(blank=True, help_text="Blank when a group is left to talk on.")
    max_tokens = models.PositiveIntegerField(null=True, help_text="For each reply, if not the usual limit.")
    seed = models.BigIntegerField(null=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["conversation", "number"], name="one_turn_per_number")]


class Utterance(Record, AboutSubjects):
    """A speaker's reply in a turn. A retry adds another and keeps this one."""

    turn = models.ForeignKey(Turn, models.PROTECT, related_name="utterances")
    speaker = models.ForeignKey(Speaker, models.PROTECT, related_name="utterances")
    job = models.ForeignKey(Job, models.PROTECT, related_name="utterances")
    item = models.CharField(max_length=100, help_text="With the job, finds its calls in the ledger.")
    outcome = models.CharField(max_length=20, choices=Outcome, blank=True, help_text="Blank while it is being made.")
    text = models.TextField(blank=True, help_text="Grows as the reply streams in.")
    trace = models.JSONField(default=dict, help_text="What the method recalled, thought and felt.")
    rehearsed = ArrayField(models.PositiveIntegerField(), default=list, help_text="Earlier turns that it recalled.")
    is_current = models.BooleanField(default=True)
    stopped = models.BooleanField(default=False)
    is_given = models.BooleanField(default=False, help_text="A program sent it as history. No agent said it here.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["turn", "speaker"], condition=models.Q(is_current=True), name="one_current_utterance"
            )
        ]


class Recollection(AboutSubjects):
    """A speaker's memory of one turn. It belongs to that conversation, never to the character."""

    speaker = models.ForeignKey(Speaker, models.PROTECT, related_name="recollections", db_index=False)
    turn_number = models.PositiveIntegerField()
    is_long_term = models.BooleanField(default=False)
    made_after_turn = models.PositiveIntegerField()
    content = models.TextField()
    thinking = models.TextField(blank=True)
    emotion = models.TextField(blank=True)
    embedding = VectorField(help_text="By the embedding model of the speaker's agent.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["speaker", "is_long_term", "turn_number"], name="one_recollection_per_turn")
        ]


class Notes(Record, AboutSubjects):
    """One expert's reflections on a transcript, or its summary. Written once, by a model."""

    transcript = models.ForeignKey(Transcript, models.CASCADE, related_name="notes")
    kind = models.CharField(max_length=40, help_text="The expert, or summary.")
    share_cut = models.PositiveSmallIntegerField(default=0, help_text="Percent of the exchanges that it never saw.")
    model = models.ForeignKey(LanguageModel, models.PROTECT, related_name="+")
    digest = models.CharField(max_length=64, help_text="Of the transcript, the cut, the model and the prompts.")
    job_id = models.UUIDField(help_text="The job that asked. If it got nothing usable, only a later one asks again.")
    outcome = models.CharField(max_length=20, choices=Outcome)
    lines = ArrayField(models.TextField(), default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["digest", "job_id"], name="notes_once_a_job")]
        triggers = [append_only()]


class Route(models.Model):
    """The expert that a question goes to, whoever is asked."""

    digest = models.CharField(max_length=64, help_text="Of the question, the project, the model and the prompt.")
    job_id = models.UUIDField()
    outcome = models.CharField(max_length=20, choices=Outcome)
    expert = models.CharField(max_length=40)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["digest", "job_id"], name="routed_once_a_job")]
        triggers = [append_only()]


class Passage(AboutSubjects):
    """An exchange of a long transcript, or a piece of one, with its vector."""

    transcript = models.ForeignKey(Transcript, models.CASCADE, related_name="+", db_index=False)
    model = models.ForeignKey(LanguageModel, models.PROTECT, related_name="+", db_index=False)
    position = models.PositiveIntegerField()
    exchange = models.PositiveIntegerField()
    text = models.TextField()
    embedding = VectorField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["transcript", "model", "position"], name="one_vector_a_passage")]
