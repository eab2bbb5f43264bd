"""A comparison of runs, ready to show."""

from typing import Any
from uuid import UUID

from experiments.models import Run
from experiments.reports.comparison import comparison_of
from experiments.reports.keeping import Keepable
from experiments.reports.settings import settings_of
from experiments.reports.values import shortened
from experiments.results import Results, results_of
from experiments.validation import stored
from simulacra_site.jobs.steps import tell
from simulacra_site.llm.models import Endpoint


class ComparedRuns(Keepable):
    """Its arguments are the runs' ids. Its parts are lists of sections: "whole", and "page" with long tables cut."""

    def runs(self) -> list[Run]:
        return list(Run.objects.filter(pk__in=self.arguments).select_related("job").order_by("number"))

    def title(self) -> str:
        return f"the comparison of runs {', '.join(str(run.number) for run in self.runs())}"

    def is_large(self) -> bool:
        return stored.has_trials(self.arguments, stored.FEWEST_TRIALS_STORED)

    def sources(self) -> list[Any]:
        # The settings name each model's endpoint, which an administrator can rename.
        endpoints = Endpoint.objects.order_by("pk").values_list("pk", "name")
        return [*map(stored.sources_of, self.runs()), list(endpoints)]

    def people(self) -> list[UUID]:
        return sorted({pk for run in self.runs() for pk in stored.people_behind(run).values_list("pk", flat=True)})

    def work_out(self) -> dict[str, Any]:
        runs, results = self.runs(), list[Results]()
        for run in runs:
            tell(f"Reading run {run.number}", len(results) / (len(runs) + 1))
            results.append(results_of(run))
        tell("Comparing them", len(runs) / (len(runs) + 1))
        sections = comparison_of(results, [settings_of(each.data) for each in results])
        return {"page": shortened(sections), "whole": sections}
