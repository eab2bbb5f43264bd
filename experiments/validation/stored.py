"""A run's report, ready to show, and all that it rests on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet

from characters.interviews.models import Answer, Participant
from experiments.instruments.registry import INSTRUMENTS
from experiments.models import Run, Score, Trial
from experiments.reports.keeping import Keepable
from experiments.reports.report import report_of, unscored
from experiments.reports.settings import as_it_ran
from experiments.reports.values import Section, shortened
from experiments.results import results_of
from experiments.validation.people import demographic_items
from simulacra_site.accounts.models import Event
from simulacra_site.jobs.steps import tell

# Below this, working a report out takes well under a second.
FEWEST_TRIALS_STORED = 3000
RESCORED = "run rescored"


@dataclass(frozen=True)
class Report:
    sections: list[Section]
    # Of those who were asked.
    names: list[str]
    needs_rescoring: bool = False
    earlier_scorers: Sequence[str] = ()
    # See `as_it_ran`.
    facts: Sequence[Sequence[str]] = ()


class RunReport(Keepable):
    """Its parts are the fields of a `Report`: "whole", and "page" with long tables cut to their first rows."""

    @classmethod
    def of(cls, run: Run) -> "RunReport":
        return cls(run.project_id, str(run.pk))

    def run(self) -> Run:
        return Run.objects.select_related("job").get(pk=self.arguments[0])

    def title(self) -> str:
        return f"the report of run {self.run().number}"

    def is_large(self) -> bool:
        return has_trials(self.arguments, FEWEST_TRIALS_STORED)

    def sources(self) -> list[Any]:
        return sources_of(self.run())

    def people(self) -> list[UUID]:
        return list(people_behind(self.run()).values_list("pk", flat=True))

    def work_out(self) -> dict[str, Any]:
        results = results_of(run := self.run())
        tell("Working out the figures", 0.5)
        sections = report_of(results)
        rest = {
            "names": list(results.data.subjects.values()),
            "needs_rescoring": bool(unscored(results)),
            "earlier_scorers": earlier_scorers(run),
            "facts": as_it_ran(run),
        }
        return {"page": {"sections": shortened(sections), **rest}, "whole": {"sections": sections, **rest}}


def report_for(run: Run, *, whole: bool = False) -> Report:
    """Unless `whole`, long tables are cut to their first rows."""
    return Report(**RunReport.of(run).part("whole" if whole else "page"))


def earlier_scorers(run: Run) -> list[str]:
    scores = Score.objects.filter(response__trial__condition__run=run)
    others = scores.exclude(scorer=INSTRUMENTS[run.instrument].scorer)
    return list(others.order_by("scorer").values_list("scorer", flat=True).distinct())


def has_trials(run_ids: Sequence[UUID | str], at_least: int) -> bool:
    return Trial.objects.filter(condition__run__in=run_ids)[at_least - 1 :].exists()


def people_behind(run: Run) -> QuerySet[Participant]:
    """Those who were asked. With none, an instrument may set everyone's own answers beside the characters'."""
    everyone = Participant.objects.filter(project=run.project_id).order_by("pk")
    asked = everyone.filter(Exists(run.items.filter(subject=OuterRef("pk"))))
    if INSTRUMENTS[run.instrument].has_human_sample and not asked.exists():
        return everyone.filter(Exists(Answer.objects.filter(participant=OuterRef("pk"))))
    return asked


def sources_of(run: Run) -> list[Any]:
    """Its items and trials are frozen. A response is stored with its job's count, and a new score with an event."""
    instrument, job = INSTRUMENTS[run.instrument], run.job
    rescored = Event.objects.filter(target=run.pk, action=RESCORED).count()
    sources = [run.pk, job.done, job.calls, instrument.scorer, rescored, run.materials.get("withdrawn")]
    if people := list(people_behind(run).values_list("pk", "withdrawn_at", "demographics")):
        # Any instrument's, since a report may read more than its own. They are append-only, so a count will do.
        answers = Answer.objects.filter(participant__in=[pk for pk, *_ in people])
        battery = instrument.battery(run)
        sources += [people, answers.count(), battery and demographic_items(run, battery)]
    return sources
