"""What a run found: its scores, its whole report, its trials and its folder."""

from typing import Any, Literal
from uuid import UUID

from django.http import StreamingHttpResponse
from ninja import Query, Router
from pydantic import Field, JsonValue

from experiments.casting import casting_notes
from experiments.instruments.registry import INSTRUMENTS
from experiments.models import Response, Run, Trial
from experiments.reports.report import withdrawal_warnings
from experiments.rescoring import require_scored
from experiments.runs import summary_of
from experiments.trial_lists import filtered_trials
from experiments.validation.stored import report_for
from experiments.views import opened_run
from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Sighting
from simulacra_site.api.taking import note_taken
from simulacra_site.api.v1.access import ApiRequest, researchers_read
from simulacra_site.api.v1.reports import AS_ZIP, SectionOut, sections_out
from simulacra_site.api.v1.runs import ONE, ConditionOut
from simulacra_site.api.v1.shapes import Interval, JobStatus, Name, Out, Page, Paging, page_of
from simulacra_site.jobs.models import Job
from simulacra_site.privacy.exports import subjects_of
from simulacra_site.transfer.folders.views import folder_download

router = Router(tags=["Results"])
# "none" is a trial that failed or has not been run.
TrialOutcome = Literal["answered", "refused", "filtered", "cut-off", "empty", "unreadable", "none"]


class ScoreOut(Out):
    score: float | None = Field(description="Null if nothing was answered, or the instrument has no single score.")
    ci95: Interval | None


class SubjectScoreOut(Out):
    name: str
    score: float | None


class FloorOut(ScoreOut):
    label: str
    measure: str


class ConditionResultOut(ScoreOut, ConditionOut):
    measure: str = Field(description="What the score is. Against people's own answers, it is normalised.")
    trials: int
    unanswered: int
    outcomes: dict[str, int] = Field(description="Trials by outcome. Only those answered count in a score.")
    incomplete: int = Field(description="Trials in which an inner agent gave nothing, or a prompt was shortened.")
    splits: dict[str, ScoreOut]
    subjects: list[SubjectScoreOut]
    validation: dict[str, Any] | None = Field(None, description="For agents of people who answered the same items.")


class ResultsOut(Out):
    status: JobStatus
    warnings: list[str]
    conditions: list[ConditionResultOut]
    floors: list[FloorOut] = Field(description="What is scored with no model at all.")
    validation: dict[str, Any] | None = None


class ReportOut(Out):
    status: JobStatus
    warnings: list[str]
    sections: list[SectionOut]


class TrialOut(Out):
    id: UUID
    condition: str
    subject: UUID
    subject_name: str
    item: str
    question: str
    tags: list[str]
    repetition: int
    outcome: TrialOutcome = Field(description="none if it failed or has not been run.")
    text: str | None
    answer: JsonValue = Field(
        description="A closed answer as it was read, or an open one's text. Null unless answered."
    )
    expected: str
    score: float | None
    incomplete: bool


@router.get(f"{ONE}/results", auth=researchers_read, response=ResultsOut)
def get_run_results(request: ApiRequest, run_id: UUID) -> dict[str, Any]:
    """Each condition's score, as a mean over subjects. Until the run is finished, these are the figures so far."""
    run = _with_figures(request, run_id)
    require_scored(run)
    summary, measure = summary_of(run), {"measure": INSTRUMENTS[run.instrument].measure}
    notes = [*withdrawal_warnings(run), *casting_notes(run), *summary.get("validation", {}).get("warnings", ())]
    return summary | {
        "warnings": list(dict.fromkeys([*_cautions(run), *notes])),
        "conditions": [{**measure, **each, "incomplete": each["degraded"]} for each in summary["conditions"]],
        "floors": [measure | each for each in summary["floors"]],
    }


@router.get(f"{ONE}/report", auth=researchers_read, response=ReportOut)
def get_run_report(request: ApiRequest, run_id: UUID) -> dict[str, Any]:
    """Every sentence, table and plot of the run's page."""
    run = _with_figures(request, run_id)
    sections = sections_out(report_for(run, whole=True).sections)
    return {"status": run.job.status, "warnings": _cautions(run), "sections": sections}


@router.get(f"{ONE}/trials", auth=researchers_read, response=Page[TrialOut])
def list_trials(
    request: ApiRequest,
    run_id: UUID,
    paging: Query[Paging],
    condition: Name = "",
    subject: UUID | None = None,
    outcome: TrialOutcome | None = None,
) -> dict[str, Any]:
    """Scored questions tell of a character's life, so reading them counts as having seen its story."""
    run = opened_run(request, run_id)
    instrument = INSTRUMENTS[run.instrument]

    def show(trials: list[Trial]) -> list[dict[str, Any]]:
        subjects = {each.item.subject for each in trials}
        note_taken(request.auth, f"trials of run {run.number}", subjects)
        if instrument.scorer:
            record_sightings(user=request.user, project=request.project, kind=Sighting.Kind.CHARACTER, targets=subjects)
        return [_trial(each, instrument.expected(each.item)) for each in trials]

    wanted: dict[str, object] = {"condition": condition, "subject": subject, "outcome": outcome}
    return page_of(request, paging, filtered_trials(run, wanted), show)


@router.get(f"{ONE}/export", auth=researchers_read, openapi_extra=AS_ZIP)
def export_run(request: ApiRequest, run_id: UUID) -> StreamingHttpResponse:
    """The folder that `simulacra verify` checks, as a zip. It is the quickest way to all of a large run."""
    return folder_download(request, "run", opened_run(request, run_id))


def _with_figures(request: ApiRequest, run_id: UUID) -> Run:
    run = opened_run(request, run_id)
    note_taken(request.auth, f"figures of run {run.number}", subjects_of(run))
    return run


def _cautions(run: Run) -> list[str]:
    cautions = []
    if run.job.status != Job.Status.FINISHED:
        cautions.append(f"The run is not finished: {run.job.done:,} of {run.job.total:,} are done.")
    if any(each.model.is_for_trying_only for each in run.conditions.select_related("model__endpoint")):
        cautions.append("The local model is very small. It is for trying the product, not for research.")
    return cautions


def _trial(trial: Any, expected: str) -> dict[str, Any]:
    item, response = trial.item, getattr(trial, "response", None)
    said = response or Response(outcome="none")
    return {
        **{name: getattr(item, name) for name in ("subject", "subject_name", "tags")},
        **{name: getattr(trial, name) for name in ("id", "repetition", "score")},
        "condition": trial.condition.label,
        "item": item.key,
        "question": item.text,
        "expected": expected,
        "outcome": said.outcome,
        "text": response and response.text,
        "answer": said.answer,
        "incomplete": said.degraded,
    }
