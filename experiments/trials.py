"""The job that puts a run's trials to its agents and stores the responses and scores."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from experiments.instruments.base import Instrument, seeded
from experiments.instruments.registry import INSTRUMENTS
from experiments.models import Item, Response, Run, Score, Trial
from experiments.validation.preparing import prepare_report
from experiments.withholding import predicted_in
from simulacra_site.inserting import insert
from simulacra_site.jobs import models as jobs
from simulacra_site.llm.answers import Reply
from simulacra_site.llm.models import Outcome
from simulacra_site.llm.tasks import ModelTask
from simulation.agents import ready_agents
from simulation.methods.registry import respond
from simulation.retrieval import Indexer
from simulation.stimuli import Exchange, Stimulus


def stimulus_of(run: Run, item: Item, *, repetition: int) -> Stimulus:
    """The same under every method, and different in each repetition."""
    rng = seeded(run.seed, item.fingerprint, item.key, repetition)
    stimulus = INSTRUMENTS[run.instrument].stimulus(item, run=run, rng=rng)
    return replace(stimulus, seed=rng.randrange(1, 2**31), step=f"{item.key}: " if item.series else "")


def scores_for(instrument: Instrument, responses: Iterable[Response]) -> list[Score]:
    return [
        Score(response=response, scorer=instrument.scorer, value=value)
        for response in responses
        if response.answer is not None and (value := instrument.score(response.trial.item, response.answer)) is not None
    ]


class AskTrials(ModelTask):
    """A job's item is one trial, or one series of trials."""

    can_be_shared = True
    keeps_to_places = True

    def __init__(self, job: jobs.Job) -> None:
        super().__init__(job)
        self.run = Run.objects.get(job=job)
        self.indexer = Indexer()
        # Trials come agent by agent, so a few are enough to keep.
        self._agent = lru_cache(maxsize=8)(lambda pk: ready_agents().get(pk=pk))

    def load(self, items: Sequence[jobs.Item]) -> list[list[Trial]]:
        by_key = defaultdict(list)
        for trial in Trial.objects.select_related("item").filter(job_item__in=[item.key for item in items]):
            by_key[str(trial.job_item)].append(trial)
        series = [sorted(by_key[item.key], key=lambda trial: trial.position) for item in items]
        for trials in series:
            for trial in trials:
                trial.agent = self._agent(trial.agent_id)
        self.session.guard.look_up({each for trials in series for trial in trials for each in trial.item.subjects})
        return series

    async def perform(self, item: jobs.Item, loaded: list[Trial]) -> list[Response]:
        client = self.client(item, subjects=loaded[0].item.subjects)
        history: list[Exchange] = []
        responses = []
        predicting = predicted_in(self.run, [trial.item for trial in loaded])
        for trial in loaded:
            stimulus = stimulus_of(self.run, trial.item, repetition=trial.repetition)
            stimulus = replace(stimulus, history=tuple(history), predicting=predicting)
            answer = await respond(trial.agent, stimulus, client=client, indexer=self.indexer)
            reply = answer.reply
            if reply.data and isinstance(reply.data["answer"], str) and not reply.data["answer"].strip():
                reply = Reply(Outcome.EMPTY, reply.text)
            response = Response(
                trial=trial,
                outcome=reply.outcome,
                text=reply.text,
                answer=None if not reply.answered else reply.data["answer"] if stimulus.answer_format else reply.text,
                trace=answer.trace.as_json(),
                degraded=answer.trace.degraded,
                subjects=trial.item.subjects,
            )
            responses.append(response)
            history.append(Exchange(stimulus.text, response.shown if reply.answered else ""))
        return responses

    def store(self, results: Sequence[tuple[jobs.Item, list[Response]]]) -> None:
        responses = [response for _, series in results for response in series]
        insert(responses)
        insert(scores_for(INSTRUMENTS[self.run.instrument], responses))

    def finish(self) -> None:
        prepare_report(self.run)
