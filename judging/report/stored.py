"""A study's report and its ratings, ready to show, and all that they rest on."""

from dataclasses import asdict, fields, replace
from itertools import repeat
from typing import Any
from uuid import UUID

from django.db import connection
from pydantic import TypeAdapter

from experiments.instruments.jung import Jung
from experiments.models import Run
from experiments.reports.keeping import Keepable
from experiments.reports.values import shortened
from judging.models import Study, Task, Waiver
from judging.panels import seated_conflicts
from judging.report.behind import FILTERS, Query
from judging.report.data import Counting, Rating, StudyData
from judging.report.loading import load_study
from simulacra_site.jobs.models import Job
from simulacra_site.jobs.steps import tell

# Below this, working a report out takes under a second.
FEWEST_TASKS_STORED = 1500
_COLUMNS = [each.name for each in fields(Rating)]

# Any change to one of these values changes the sum. A packet never changes.
_WORK = """
    SELECT count(*), sum(hash_record_extended((id, score, declined, set_aside, seconds, done_at, text), 0))
    FROM judging_task WHERE judge_id = ANY(%(judges)s)
    UNION ALL
    SELECT count(*), sum(hash_record_extended(seat, 0))
    FROM judging_seat seat JOIN judging_case judged ON judged.id = case_id WHERE study_id = %(study)s
"""


class StudyReport(Keepable):
    """Of a study that is closed or unblinded. It holds only what `load_study` gives, so a blind copy has no key."""

    @classmethod
    def of(cls, study: Study, counting: Counting) -> "StudyReport":
        return cls(study.project_id, str(study.pk), counting.value)

    def study(self) -> Study:
        return Study.objects.get(pk=self.arguments[0])

    def title(self) -> str:
        return f"the report of study {self.study().number}"

    def is_large(self) -> bool:
        return Task.objects.filter(judge__study=UUID(self.arguments[0]))[FEWEST_TASKS_STORED - 1 :].exists()

    def sources(self) -> list[Any]:
        """Its key and its cases are fixed when it opens."""
        study = self.study()
        judges = list(study.judges.values())
        with connection.cursor() as cursor:
            cursor.execute(_WORK, {"study": study.pk, "judges": [each["id"] for each in judges]})
            work = sorted(cursor.fetchall(), key=str)
        # The report reads the answers of Jung tests, and not their scores.
        tests = Run.objects.filter(project=study.project_id, instrument=Jung.name, job__status=Job.Status.FINISHED)
        return [
            list(Study.objects.filter(pk=study.pk).values()),
            judges,
            work,
            study.project.events.filter(target=study.pk).count(),
            Waiver.objects.filter(judge__study=study).count(),
            [each.id for each in seated_conflicts(study)],
            list(tests.values_list("pk", "job__done")) if study.unblinded_at else [],
        ]

    def work_out(self) -> dict[str, Any]:
        # SciPy takes a second to import, which no judge's page should wait for.
        from judging.report.report import report_of

        data = load_study(self.study())
        tell("Working out the figures", 0.3)
        found = report_of(data, Counting(self.arguments[1]))
        sections, paper = list(found.sections.values()), found.paper
        page: dict[str, Any] = {
            "anchors": list(found.sections),
            "sections": shortened(sections),
            "headlines": {f"agreement-{task}": repr(each.headline.value) for task, each in found.agreements.items()},
            "paper": {"methods": paper.methods, "results": paper.results, "table": bool(paper.table)},
            "data": {"is_unblinded": data.is_unblinded, "disclosures": data.disclosures},
        }
        papers = {"paper.md": paper.markdown, "paper.tex": paper.latex}
        figures = {
            **page["data"],
            "agreement": {task: asdict(each.headline) for task, each in found.agreements.items()},
        }
        return {"page": page, "whole": sections, "papers": papers, "figures": figures, "ratings": _as_columns(data)}


def _as_columns(data: StudyData) -> dict[str, Any]:
    """Quicker to read than a row for each rating. A column with nothing in it is left out."""
    frame = asdict(replace(data, ratings=[], jung=[]))
    columns = {name: [getattr(each, name) for each in data.ratings] for name in _COLUMNS}
    return {"frame": frame, "columns": {name: own for name, own in columns.items() if set(own) != {""}}}


def data_from(part: dict[str, Any], query: Query | None = None) -> StudyData:
    """From the part "ratings", without those that `query` filters out. Packets' ids come back as text."""
    columns = part["columns"]
    for name in FILTERS:
        if query and name in columns and (wanted := set(query.get(name, ()))):
            places = [place for place, value in enumerate(columns[name]) if str(value) in wanted]
            columns = {each: [cells[place] for place in places] for each, cells in columns.items()}
    ratings = list(map(Rating, *(columns[name] if name in columns else repeat("") for name in _COLUMNS)))
    return replace(TypeAdapter(StudyData).validate_python(part["frame"]), ratings=ratings)
