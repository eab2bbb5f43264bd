"""The sample study: two characters, a small run on the configured model, then four judges' links."""

from dataclasses import dataclass

from django.conf import settings
from django.db import transaction

from characters.models import CharacterVersion
from characters.versions import current_versions
from experiments.launching import launch
from experiments.models import Run
from experiments.plans import Plan, plan_run
from judging.models import Study
from judging.sample import judge_links, open_sample_study
from simulacra_site.accounts.archiving import require_open
from simulacra_site.accounts.models import Project, User
from simulacra_site.accounts.setup import find_project, first_administrator
from simulacra_site.dashboard.sample_characters import load_sample_characters
from simulacra_site.errors import UserError
from simulacra_site.jobs.models import Job
from simulacra_site.llm.defaults import default_chat_model

# As much as the local model does in about six minutes on one slow core.
METHODS = ["prompt", "rag", "macm"]
SCENARIOS = 1


@dataclass(frozen=True)
class Sample:
    """How far the sample study has come."""

    run: Run | None = None
    study: Study | None = None
    problem: str = ""


@transaction.atomic
def start_demo() -> None:
    """Does nothing twice. A model that may cost money waits for a click on the home page."""
    project = Project.objects.select_for_update(no_key=True).get(pk=find_project(None).pk)
    require_open(project)
    load_sample_characters(project)
    if default_chat_model().endpoint.is_embedded:
        launch_sample_run(project, by=first_administrator())


def sample_plan(project: Project) -> Plan:
    return plan_run(
        project=project,
        instrument="scenarios",
        versions=list(current_versions(project).filter(status=CharacterVersion.Status.SAMPLE)),
        methods=METHODS,
        options={"scenarios": SCENARIOS},
        name="The sample experiment",
        is_sample=True,
    )


@transaction.atomic
def launch_sample_run(project: Project, *, by: User) -> Run:
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    return _sample_run(project) or launch(sample_plan(project), started_by=by)


def advance_sample(project: Project) -> Sample | None:
    """Opens the study once the run has finished. None if the project has no sample."""
    if project.is_archived:
        return None
    run = _sample_run(project)
    if run is None:
        return Sample() if current_versions(project).filter(status=CharacterVersion.Status.SAMPLE).exists() else None
    if run.job.status != Job.Status.FINISHED:
        return Sample(run)
    try:
        return Sample(run, open_sample_study(run))
    except UserError as error:
        return Sample(run, problem=str(error))


def demo_news() -> list[str]:
    """Lines for the terminal on where things stand."""
    sample = advance_sample(find_project(None))
    if sample is None:
        return []
    if sample.run is None:
        return ["The sample experiment may cost money on this model. The home page shows an estimate and a button."]
    if sample.study is None:
        job = sample.run.job
        state = f"{job.get_status_display()}. {job.message}" if job.can_resume else sample.problem
        return [f"The sample experiment: {job.done} of {job.total} answers. {state}".strip()]
    links = judge_links(sample.study) if sample.study.status == Study.Status.OPEN else []
    lines = [f"  {label}: {settings.BASE_URL}{path}" for label, path in links]
    return ["The sample study is open. Try each of its four judges in turn:", *lines] if lines else []


def _sample_run(project: Project) -> Run | None:
    return project.runs.filter(is_sample=True).exclude(job__status=Job.Status.CANCELLED).select_related("job").first()
