"""What an import learnt about an instrument, and reports too large to work out on every visit."""

from django.db import models

from simulacra_site.accounts.models import Project
from simulacra_site.records import AboutSubjects


class DemographicItem(models.Model):
    """An item whose answers were also imported as one of the facts that `demographic` is built from."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    instrument = models.CharField(max_length=200)
    item = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "instrument", "item"], name="one_demographic_item")]


class StoredReport(AboutSubjects):
    """Only a copy: it can be deleted at any time, and is when one of its subjects withdraws."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=500, help_text="Which report it is: see `Keepable`.")
    part = models.CharField(max_length=20)
    stamp = models.CharField(max_length=64, help_text="A digest of all that the report was worked out from.")
    content = models.TextField(help_text="As JSON.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key", "part"], name="one_copy_of_a_part")]
