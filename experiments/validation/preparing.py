"""When a large run's report is worked out, so that its page never keeps anyone waiting."""

from experiments.models import Run
from experiments.reports.values import Section
from experiments.validation.stored import Report, RunReport, has_trials
from simulacra_site.accounts.models import User
from simulacra_site.jobs.models import Job

# From here on, working a report out takes seconds.
FEWEST_TRIALS_AWAITED = 20_000
TOO_LARGE_YET = "A run of this size gets its figures when it ends. To see them so far, pause it."


def prepare_report(run: Run) -> None:
    """As a run ends."""
    if has_trials([run.pk], FEWEST_TRIALS_AWAITED):
        RunReport.of(run).prepare(by=run.started_by)


def report_or_job(run: Run, *, by: User, part: str = "page") -> tuple[Report, Job | None]:
    """For a page. With a job, the report is empty until that job ends."""
    report = RunReport.of(run)
    if not run.job.is_active:
        found = report.part_or_job(part, by=by)
        return (Report([], []), found) if isinstance(found, Job) else (Report(**found), None)
    # No copy would outlast the next response.
    if has_trials([run.pk], FEWEST_TRIALS_AWAITED):
        return Report([Section("Results", TOO_LARGE_YET)], []), None
    return Report(**report.work_out()[part]), None
