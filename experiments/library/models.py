"""A named entry of the library, and its versions, which never change."""

from functools import cached_property
from typing import Any

from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse

from experiments.library.content import SHAPES
from simulacra_site.accounts.models import Project, User
from simulacra_site.records import Record, append_only

MOST_NAME_CHARACTERS = 120


class Kind(models.TextChoices):
    QUESTIONNAIRE = "questionnaire", "questionnaire"
    INVENTORY = "inventory", "Big Five inventory"
    REFERENCE = "reference", "human reference"
    TARGETS = "targets", "set of target vectors"
    SCENARIOS = "scenarios", "set of scenarios"


# For each kind that a run can ask: its instrument, and the option that names it.
USED_BY = {
    Kind.QUESTIONNAIRE.value: ("questionnaire", "questionnaire"),
    Kind.INVENTORY.value: ("big-five", "inventory"),
    Kind.TARGETS.value: ("big-five", "targets"),
    Kind.SCENARIOS.value: ("scenarios", "scenario_set"),
}


class Entry(Record):
    project = models.ForeignKey(Project, models.PROTECT, related_name="library")
    kind = models.CharField(max_length=20, choices=Kind)
    name = models.CharField(max_length=MOST_NAME_CHARACTERS)
    is_archived = models.BooleanField(default=False, help_text="Not offered for new runs.")

    class Meta:
        constraints = [models.UniqueConstraint("project", "kind", Lower("name"), name="one_library_entry_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("runs:library-entry", args=[self.project_id, self.pk])


class Version(Record):
    entry = models.ForeignKey(Entry, models.PROTECT, related_name="versions", db_index=False)
    number = models.PositiveIntegerField()
    data = models.JSONField(help_text="One of `content.SHAPES`, by the entry's kind.")
    holds = models.CharField(max_length=300, help_text="What is in it, in a few words.")
    source = models.TextField(blank=True, help_text="The file that it came from. Empty if it was written here.")
    notes = models.JSONField(default=list, help_text="What the import left out or assumed.")
    saved_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["entry", "number"], name="one_library_version_per_number")]
        triggers = [append_only()]

    def __str__(self) -> str:
        return f"{self.entry.name}, version {self.number}"

    def get_absolute_url(self) -> str:
        return f"{self.entry.get_absolute_url()}?version={self.number}"

    @property
    def handle(self) -> str:
        """How a run's options name it."""
        return f"{self.entry.name}@{self.number}"

    @cached_property
    def content(self) -> Any:
        return SHAPES[self.entry.kind].model_validate(self.data)
