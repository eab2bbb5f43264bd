"""Scoring a run's stored answers by its instrument's present rule. No model is called, and old scores are kept."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from django.db import transaction
from django.db.models import QuerySet

from experiments.instruments.registry import INSTRUMENTS
from experiments.models import Response, Run, Score, Trial
from experiments.trials import scores_for
from experiments.validation.stored import RESCORED, has_trials
from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.models import User
from simulacra_site.errors import UserError
from simulacra_site.jobs.long_tasks import LongTask
from simulacra_site.jobs.models import Job
from simulacra_site.jobs.steps import tell
from simulacra_site.text import counted

BATCH = 2000
# Rescoring this many takes about a second.
FEWEST_TRIALS_BY_JOB = 5000


@dataclass(frozen=True)
class Rescoring:
    scorer: str
    scored: int
    # Of those, how many had another score before.
    changed: int

    def __str__(self) -> str:
        if not self.scored:
            return f"Every answer is already scored by {self.scorer}. Nothing changed."
        return (
            f"Scored {counted(self.scored, 'answer')} by {self.scorer}; {counted(self.changed, 'score')} changed. "
            "No model was called, and the earlier scores are kept."
        )


@transaction.atomic
def rescore(*, run: Run, by: User) -> Rescoring:
    scorer = INSTRUMENTS[run.instrument].scorer
    if not scorer:
        raise UserError(f"The answers of {run.instrument} have no score. People judge them in a study.")
    scored = changed = 0
    trials = Trial.objects.filter(condition__run=run).count()
    for scores in _scores_for(run, _unscored(run)):
        earlier = Score.objects.filter(response__in=[each.response for each in scores]).order_by("pk")
        latest = dict(earlier.values_list("response", "value"))
        Score.objects.bulk_create(scores, ignore_conflicts=True)
        scored += len(scores)
        changed += sum(latest.get(each.response_id) != each.value for each in scores)
        tell("Scoring the answers", scored / trials)
    done = Rescoring(scorer, scored, changed)
    if scored:
        record_event(RESCORED, project=run.project, actor=by, target=run.pk, detail=str(done))
    return done


def rescore_or_job(*, run: Run, by: User) -> Rescoring | Job:
    """For a page, which must not wait for a large run."""
    if not (INSTRUMENTS[run.instrument].scorer and has_trials([run.pk], FEWEST_TRIALS_BY_JOB)):
        return rescore(run=run, by=by)
    title = f"Rescoring run {run.number}"
    return rescoring_of(run) or Rescore.start(project=run.project, title=title, by=by, run=str(run.pk))


def rescoring_of(run: Run) -> Job | None:
    ended = (Job.Status.FINISHED, Job.Status.CANCELLED)
    return Rescore.jobs_in(run.project_id).filter(arguments__run=str(run.pk)).exclude(status__in=ended).last()


class Rescore(LongTask):
    def work(self) -> None:
        assert self.job.started_by is not None
        rescore(run=Run.objects.get(pk=self.job.arguments["run"]), by=self.job.started_by)


def require_scored(run: Run) -> None:
    # Many answers have no score by any rule, such as a choice. Of those that are alike, one will tell.
    unlike = _unscored(run).distinct("trial__item__key", "answer", "trial__item__data", "trial__item__tags")
    if any(_scores_for(run, unlike)):
        raise UserError(
            f"Run {run.number} was scored by an earlier rule. Rescore it first, on its page or with "
            f"`simulacra rescore {run.number}`; that calls no model."
        )


def _unscored(run: Run) -> QuerySet[Response]:
    scorer = INSTRUMENTS[run.instrument].scorer
    answers = Response.objects.filter(trial__condition__run=run, answer__isnull=False).exclude(scores__scorer=scorer)
    return answers.select_related("trial__item").defer("text", "trace") if scorer else answers.none()


def _scores_for(run: Run, responses: QuerySet[Response]) -> Iterator[list[Score]]:
    rest = responses.iterator(BATCH)
    while batch := list(islice(rest, BATCH)):
        yield scores_for(INSTRUMENTS[run.instrument], batch)
