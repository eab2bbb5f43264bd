"""The latest Jung test of each character version, for reports that set it beside another measure."""

from collections.abc import Collection
from uuid import UUID

from experiments.instruments.jung import Jung
from experiments.instruments.jung_orders import order_of
from experiments.models import Item, Run
from experiments.observations import load_run_data
from simulacra_site.accounts.models import Project
from simulacra_site.jobs.models import Job
from simulacra_site.stats.grouping import grouped


def latest_jung_totals(
    project: Project, version_ids: Collection[UUID], *, model_id: UUID
) -> dict[tuple[UUID, str], tuple[float, Run]]:
    """Tau-b by version and method, with the latest finished run on that model. Absent if it is undefined there."""
    asked = Item.objects.filter(run__project=project, run__instrument=Jung.name, version__in=version_ids).values("run")
    latest: dict[tuple[UUID, str], tuple[float | None, Run]] = {}
    for run in project.runs.filter(pk__in=asked, job__status=Job.Status.FINISHED).order_by("-number"):
        data = load_run_data(run, scorer=Jung.scorer, versions=version_ids)
        for condition in (each for each in data.conditions if each.model_id == model_id):
            for version, own in grouped(data.by_condition[condition.label], lambda each: each.item.version_id).items():
                if version and (version, condition.method) not in latest:
                    latest[version, condition.method] = order_of(own).tau, run
    return {key: (tau, run) for key, (tau, run) in latest.items() if tau is not None}
