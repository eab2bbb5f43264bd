"""The latest Jung test of each character version, for reports that set it beside another measure."""

from collections.abc import Iterable
from uuid import UUID

from experiments.instruments.jung import Jung
from experiments.instruments.jung_orders import order_of
from experiments.models import Item, Run
from experiments.observations import grouped, load_run_data
from simulacra_site.accounts.models import Project
from simulacra_site.jobs.models import Job

VersionAndMethod = tuple[UUID, str]


class JungTotals(dict[VersionAndMethod, float]):
    """Tau-b by version id and method. `sources` has the run that each came from."""

    def __init__(self) -> None:
        super().__init__()
        self.sources: dict[VersionAndMethod, Run] = {}

    @property
    def runs(self) -> list[Run]:
        return sorted(set(self.sources.values()), key=lambda run: run.number)


def latest_jung_totals(
    project: Project, version_ids: Iterable[UUID], *, model_ids: Iterable[UUID] | None = None
) -> JungTotals:
    """From the latest finished run of each version and method; if tau-b is undefined there, the pair is absent.

    Give `model_ids` to count only those models. Where one run used several, its first condition counts.
    """
    wanted, models = set(version_ids), None if model_ids is None else set(model_ids)
    asked = Item.objects.filter(run__project=project, run__instrument=Jung.name, version__in=wanted).values("run")
    totals, seen = JungTotals(), set()
    for run in project.runs.filter(pk__in=asked, job__status=Job.Status.FINISHED).order_by("-number"):
        data = load_run_data(run, scorer=Jung.scorer, versions=wanted)
        for condition in data.conditions:
            if models is not None and condition.model_id not in models:
                continue
            for version, own in grouped(data.by_condition[condition.label], lambda each: each.item.version_id).items():
                if version is None or version not in wanted or (key := (version, condition.method)) in seen:
                    continue
                seen.add(key)
                if (tau := order_of(own).tau) is not None:
                    totals[key], totals.sources[key] = tau, run
    return totals
