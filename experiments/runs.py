"""Finding runs, and what a script is told about one."""

from typing import Any
from uuid import UUID

from experiments.models import Run
from experiments.results import results_of
from experiments.validation.report.sections import add_to_summary
from simulacra_site.accounts.models import Project
from simulacra_site.errors import UserError
from simulacra_site.llm.budget import check_budget_can_hold
from simulacra_site.stats.intervals import Estimate
from simulacra_site.text import whole_number
from simulation.agents import models_of, ready_agents


def find_run(project: Project, name: str) -> Run:
    """By number, by id, or "last"."""
    runs = project.runs.select_related("job")
    try:
        if name.lower() == "last":
            return runs.latest("number")
        return runs.get(number=number) if (number := whole_number(name)) else runs.get(pk=UUID(name))
    except (Run.DoesNotExist, ValueError):
        count = runs.count()
        known = f"Give a number from 1 to {count}, a run's id, or “last”." if count else "This project has no runs yet."
        raise UserError(f"There is no run “{name}”. {known}") from None


def check_prices(run: Run) -> None:
    """Before it is given a budget."""
    check_budget_can_hold(models_of(ready_agents().filter(pk__in=run.items.values("trials__agent"))))


def summary_of(run: Run) -> dict[str, Any]:
    results, job = results_of(run), run.job
    summary = {
        "run": str(run.pk),
        "number": run.number,
        "instrument": run.instrument,
        "status": job.status,
        "calls": job.calls,
        "cost": None if job.unpriced_calls else float(job.cost),
        "conditions": [
            {
                "method": each.condition.method,
                "label": each.condition.label,
                "model": each.condition.model.name,
                **_score(each.figures.estimate),
                "trials": each.trials,
                "unanswered": each.unanswered,
                "outcomes": {outcome or "none": count for outcome, count in each.outcomes.items()},
                "degraded": each.degraded,
                "splits": {name: _score(estimate) for name, estimate in each.figures.splits.items()},
                "subjects": [
                    {"name": name, "score": each.figures.by_subject.get(subject)}
                    for subject, name in results.data.subjects.items()
                ],
            }
            for each in results.conditions
        ],
        "floors": [{"label": each.label, **_score(each.estimate)} for each in results.floors],
    }
    add_to_summary(summary, results.data)
    return summary


def _score(estimate: Estimate) -> dict[str, Any]:
    return {"score": estimate.value, "ci95": estimate.ci95 and list(estimate.ci95)}
