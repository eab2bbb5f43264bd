from decimal import Decimal

import pytest

from simulacra_site.errors import UserError
from simulacra_site.jobs.control import resume, set_budget
from simulacra_site.jobs.models import Job
from simulacra_site.llm.budget import check_budget_can_hold
from simulacra_site.llm.defaults import default_chat_model, default_embedding_model
from simulacra_site.llm.prompts import message
from tests.factories import finish_jobs
from tests.fake_model import Raw, completion, error
from tests.llm.calling import Calling, Crowd, outcomes

# At a cent an output token, a call may cost 50 cents and does cost 20.
WORST, USUAL = Decimal("0.5"), Decimal("0.2")


@pytest.fixture(autouse=True)
def prices(monkeypatch):
    monkeypatch.setenv("SIMULACRA_MODEL_PRICES", "0,10000")


def test_a_job_pauses_only_when_not_even_one_more_call_fits(ask, fake_model):
    fake_model.reply = crowd = Crowd()

    replies = ask(times=40, concurrency=8, budget=3)

    job = Job.objects.get()
    assert (job.status, job.failed, len(replies)) == ("paused", 0, 13), (job.message, outcomes())
    assert job.cost == job.budget_used == 13 * USUAL > 3 - WORST
    assert "budget of $3.00" in job.message and "Raise or remove the budget" in job.message
    assert "never came back" not in job.message and max(crowd.sizes) > 1


def test_calls_in_flight_that_all_cost_their_worst_stay_within_the_budget(ask, fake_model):
    fake_model.reply = Crowd(lambda request: completion("Long", usage=(10, 50)))

    ask(times=40, concurrency=16, budget=3)

    assert (Job.objects.get().cost, len(fake_model.requests)) == (3, 6)


def test_a_raised_budget_lets_the_job_finish_with_nothing_asked_twice(ask, fake_model):
    ask(times=10, concurrency=4, budget=1)
    job = Job.objects.get()

    set_budget(job, Decimal(3))
    resume(job)
    finish_jobs()

    assert len(Calling.results) == len(fake_model.requests) == 10


@pytest.mark.parametrize(("before", "after", "calls"), [(None, 1, 3), (100, 1, 3), (1, None, 10)])
def test_a_budget_changed_while_the_job_runs_is_used(run, fake_model, before, after, calls):
    model = default_chat_model()

    async def change_then_ask(client):
        await Job.objects.aupdate(budget=after)
        return await client.chat("ask", model, [message("user", "Hello?")], max_tokens=50)

    assert len(run(change_then_ask, times=10, budget=before)) == calls


def test_reasoning_billed_past_the_limit_of_the_reply_is_allowed_for(ask, fake_model):
    response = completion("Hi")
    response.body["usage"]["total_tokens"] = 3100
    fake_model.reply = Crowd(lambda request: response)

    ask(times=40, concurrency=16, budget=200)

    job = Job.objects.get()
    assert job.status == "paused" and 30 < job.cost <= 200


def test_the_allowance_for_reasoning_is_held_before_the_call(ask, fake_model):
    fake_model.script = [error(400, "Use 'max_completion_tokens' instead.")]

    assert ask(budget=10) == []
    assert (len(fake_model.requests), Job.objects.get().budget_used) == (1, 0)


@pytest.mark.parametrize("response", [completion("Hi", usage=None), Raw(0), error(504, "Gateway timeout")])
def test_a_call_of_unknown_cost_counts_at_its_worst(ask, fake_model, response):
    fake_model.reply = lambda request: response

    ask(times=10, budget=2)

    job = Job.objects.get()
    assert (len(fake_model.requests), job.budget_used, job.cost, job.status) == (4, 2, 0, "paused")
    assert "$2.00 is the worst case for calls whose cost never came back" in job.message


def test_a_call_that_was_turned_away_costs_nothing(ask, fake_model):
    fake_model.script = [error(429, "Slow down")] * 5

    assert len(ask(budget=WORST)) == 1
    assert Job.objects.get().budget_used == USUAL


def test_a_call_is_charged_before_it_is_sent_so_that_a_crash_cannot_lose_it(ask, fake_model):
    charged = []

    async def look(text):
        charged.append((await Job.objects.aget()).budget_used)
        return False

    fake_model.before_word = lambda number: Crowd(seconds=0.1)({})
    ask(budget=5, on_text=look)

    assert charged == [WORST]


def test_a_model_without_prices_cannot_hold_a_budget(ask, fake_model, monkeypatch):
    check_budget_can_hold([default_chat_model()])
    with pytest.raises(UserError, match="fake-embeddings has no prices"):
        check_budget_can_hold([default_chat_model(), default_embedding_model()])
    monkeypatch.setenv("SIMULACRA_EMBEDDING_PRICE", "0.02")
    check_budget_can_hold([default_embedding_model()])


def test_a_budgeted_job_never_calls_a_model_without_prices(ask, fake_model, monkeypatch):
    monkeypatch.delenv("SIMULACRA_MODEL_PRICES")

    ask(budget=5)

    assert fake_model.requests == [] and "has no prices" in Job.objects.get().message
