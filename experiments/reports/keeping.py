"""Reports too large to work out on every visit. A job makes a copy, which is shown until anything behind it changes.

Nothing has to remember to retire a copy. It carries a digest of its sources, and each visit reads those again.
"""

import hashlib
import json
import os
from abc import ABC, abstractmethod
from datetime import timedelta
from pathlib import Path
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from characters.interviews.models import Participant
from experiments.reports.packing import packed, unpacked
from experiments.validation.models import StoredReport
from simulacra_site.accounts.models import Project, User
from simulacra_site.jobs.long_tasks import LongTask
from simulacra_site.jobs.models import Job
from simulacra_site.jobs.steps import tell

# For this long after a job that left no copy, another is taken to be as useless.
NO_SECOND_JOB_WITHIN = timedelta(minutes=2)
_FOLDERS_OF_FORMULAS = ("experiments", "judging", "simulacra_site/stats", "simulacra_site/pages")


def _digest_of_the_code() -> str:
    root, digest = Path(__file__).parents[2], hashlib.sha256()
    for folder in _FOLDERS_OF_FORMULAS:
        for place, _, names in sorted(os.walk(root / folder)):
            for name in () if place.endswith("__pycache__") else sorted(names):
                digest.update(Path(place, name).read_bytes())
    return digest.hexdigest()


# An upgrade that mends a formula must not leave the old figure on show. Read now, while the files are the running code.
CODE = _digest_of_the_code()


class Keepable(ABC):
    """Jobs store a subclass's dotted path and its arguments, which are text. Its methods read the database afresh."""

    def __init__(self, project_id: int, *arguments: str) -> None:
        self.project_id, self.arguments = project_id, arguments

    @abstractmethod
    def title(self) -> str:
        """Completes "Working out …"."""

    @abstractmethod
    def is_large(self) -> bool:
        """If not, it is worked out on each visit and never stored."""

    @abstractmethod
    def sources(self) -> list[Any]:
        """Quick to read, and different after any change to what `work_out` reads."""

    @abstractmethod
    def work_out(self) -> dict[str, Any]:
        """Its parts by name. Each is stored apart, so that a page reads only what it shows."""

    def people(self) -> list[UUID]:
        """The participants whom it tells of. The copy is erased when one withdraws."""
        return []

    @property
    def key(self) -> str:
        return " ".join([f"{type(self).__module__}.{type(self).__qualname__}", *self.arguments])

    def stamp(self) -> str:
        return hashlib.sha256(json.dumps([CODE, self.sources()], default=str, sort_keys=True).encode()).hexdigest()

    def stored(self, part: str, stamp: str = "") -> Any:
        """None unless there is a copy, and nothing behind it has changed."""
        copies = StoredReport.objects.filter(project=self.project_id, key=self.key, part=part)
        if not copies.exists():
            return None
        text = copies.filter(stamp=stamp or self.stamp()).values_list("content", flat=True).first()
        return text and unpacked(text)

    def part(self, name: str) -> Any:
        """However long it takes."""
        if not self.is_large():
            return self.work_out()[name]
        return self.stored(name) or self.renew()[name]

    def part_or_job(self, name: str, *, by: User) -> Any:
        """For a page, which must not wait: a `Job` stands in for a part that is still to be worked out."""
        if not self.is_large():
            return self.work_out()[name]
        # The job first. One that ends between the two queries has stored its copy by then.
        last, stamp = PrepareReport.jobs_in(self.project_id).filter(arguments__report=self.key).last(), self.stamp()
        if found := self.stored(name, stamp):
            return found
        if last and (last.is_active or (last.can_resume and last.arguments["stamp"] == stamp)):
            return last
        is_recent = last and last.finished_at and timezone.now() - last.finished_at < NO_SECOND_JOB_WITHIN
        if last and is_recent and last.arguments["stamp"] == stamp:
            # Its worker runs another version of Simulacra, or someone in it is still being erased.
            return self.renew()[name]
        return self.prepare(by=by, stamp=stamp)

    def prepare(self, *, by: User, stamp: str = "") -> Job:
        project, title = Project.objects.get(pk=self.project_id), f"Working out {self.title()}"
        return PrepareReport.start(project=project, title=title, by=by, report=self.key, stamp=stamp)

    def renew(self) -> dict[str, Any]:
        stamp, people = self.stamp(), self.people()
        tell("Reading what is stored", 0)
        parts = self.work_out()
        tell("Keeping a copy", 0.9)
        about = {"project_id": self.project_id, "key": self.key, "stamp": stamp, "subjects": people}
        copies = [StoredReport(part=name, content=packed(part), **about) for name, part in parts.items()]
        with transaction.atomic():
            # Held, so that nobody withdraws between the last check and the write.
            held = Participant.objects.select_for_update(no_key=True).filter(pk__in=people).order_by("pk")
            if not any(list(held.values_list("withdrawn_at", flat=True))) and stamp == self.stamp():
                StoredReport.objects.bulk_create(
                    copies,
                    update_conflicts=True,
                    unique_fields=["project", "key", "part"],
                    update_fields=["stamp", "subjects", "content"],
                )
        return parts


class PrepareReport(LongTask):
    runs_when_archived = True

    def work(self) -> None:
        report = report_of_job(self.job)
        if not StoredReport.objects.filter(project=report.project_id, key=report.key, stamp=report.stamp()).exists():
            report.renew()


def report_of_job(job: Job) -> Keepable:
    path, *arguments = job.arguments["report"].split(" ")
    report: Keepable = import_string(path)(job.project_id, *arguments)
    return report
