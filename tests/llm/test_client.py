import time
from contextlib import closing
from decimal import Decimal

import pytest
from asgiref.sync import async_to_sync

from simulacra_site.jobs.control import resume
from simulacra_site.jobs.models import Job
from simulacra_site.llm.answers import AnswerFormat, object_schema
from simulacra_site.llm.defaults import default_chat_model, default_embedding_model
from simulacra_site.llm.ledger import with_prompts
from simulacra_site.llm.models import Block, Call, Endpoint
from simulacra_site.llm.prompts import Part, message
from simulacra_site.llm.transport import Transport
from tests.factories import finish_jobs
from tests.fake_model import FakeModel, Raw, _Handler, completion, error
from tests.llm.calling import RATING, SUBJECT, Calling, Crowd, outcomes


def test_a_call_is_stored_with_its_prompt_tokens_cost_and_subjects(ask, fake_model, monkeypatch):
    monkeypatch.setenv("SIMULACRA_MODEL_PRICES", "2,10")
    fake_model.script = ["Good morning."]

    [reply] = ask("Hello?", parameters={"temperature": 0.3})

    [(call, prompt)] = with_prompts(Call.objects.all())
    assert (reply.text, call.reply, call.served_by) == ("Good morning.", "Good morning.", "fake-chat-2026")
    assert prompt == fake_model.requests[0]["messages"]
    assert call.parameters == {"temperature": 0.3, "max_tokens": 50}
    assert (call.input_tokens, call.output_tokens, call.subjects) == (100, 20, [SUBJECT])
    assert call.cost == Job.objects.get().cost == Decimal("0.0004")


def test_a_long_block_is_stored_once_and_read_back_whole(ask, fake_model):
    ask("A long life. " * 500, "Who are you?", times=6, concurrency=3)

    assert Block.objects.count() == 1
    assert [prompt for _, prompt in with_prompts(Call.objects.all())] == [r["messages"] for r in fake_model.requests]


def test_a_reasoning_model_is_adapted_to_once(ask, fake_model):
    def reasoning_model(request):
        if "max_tokens" in request:
            return error(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
        return error(400, "'temperature' does not support 0.3 with this model.") if "temperature" in request else None

    fake_model.reply = reasoning_model
    ask(times=2, parameters={"temperature": 0.3})
    ask(parameters={"temperature": 0.3})

    assert outcomes() == ["error", "error", "answered", "answered", "answered"]
    assert Call.objects.latest("pk").parameters == {"max_completion_tokens": 8050}


@pytest.mark.parametrize("status", [400, 422])
def test_a_refused_schema_falls_back_to_instructions(ask, fake_model, status):
    fake_model.reply = lambda request: error(status, "Bad body") if "response_format" in request else {"answer": 4}

    replies = ask(times=2, answer_format=RATING)

    assert [reply.data for reply in replies] == [{"answer": 4}] * 2
    assert outcomes() == ["error", "answered", "answered"]
    assert RATING.instruction in fake_model.prompts[-1]


def test_a_complaint_about_one_schema_is_not_held_against_the_next(ask, fake_model):
    fake_model.script = [error(400, "Invalid schema for response_format 'answer'"), {"answer": 4}]

    ask(times=2, answer_format=RATING)

    assert ["response_format" in request for request in fake_model.requests] == [True, False, True]


def test_an_ignored_schema_is_repaired_once_and_then_spelled_out(ask, fake_model):
    fake_model.reply = lambda request: {"answer": 2} if "schema" in request["messages"][-1]["content"] else "Two-ish."

    replies = ask(times=2, answer_format=RATING)

    assert [reply.data for reply in replies] == [{"answer": 2}] * 2
    assert outcomes() == ["unreadable", "answered", "answered"]


@pytest.mark.parametrize(
    ("given", "outcome", "calls"), [(0, "unreadable", 2), (5, "answered", 1), (6, "unreadable", 2)]
)
def test_an_answer_off_the_scale_is_unreadable_after_one_repair(ask, fake_model, given, outcome, calls):
    fake_model.reply = lambda request: {"answer": given}

    [reply] = ask(answer_format=RATING)

    assert (reply.outcome, len(fake_model.requests)) == (outcome, calls)
    assert reply.data == ({"answer": 5} if given == 5 else None)


@pytest.mark.parametrize(
    ("response", "outcome"),
    [
        (completion(None), "empty"),
        (Raw(200, {"choices": []}), "empty"),
        (completion("<think>Never finished"), "empty"),
        (completion(None, refusal="No."), "refused"),
        (completion("I'm sorry, but I can't help with that."), "refused"),
        (completion('{"answer": 3}', "length"), "cut-off"),
        (completion("", "content_filter"), "filtered"),
        (error(400, "The prompt was filtered.", "content_filter"), "filtered"),
    ],
)
def test_an_answer_that_is_not_one_has_an_outcome_of_its_own(ask, fake_model, response, outcome):
    fake_model.script = [response]

    [reply] = ask(answer_format=RATING)

    assert (reply.outcome, reply.data, outcomes()) == (outcome, None, [outcome])


@pytest.mark.parametrize(
    "raw", ['<think>{"answer": 1}?</think>\n{"answer": 3}', '```json\n{"answer": 3}\n```', 'Hm.</think>{"answer": 3}']
)
def test_wrapping_is_removed_from_the_reply_and_kept_in_the_ledger(ask, fake_model, raw):
    fake_model.script = [raw]

    [reply] = ask(answer_format=RATING)

    assert (reply.text, Call.objects.get().reply) == ('{"answer": 3}', raw)


@pytest.mark.parametrize(
    "trouble",
    [
        error(429, "Slow down"),
        error(408, "Timeout"),
        error(503, "Overloaded"),
        Raw(0),
        Raw(200, {"error": {"message": "Upstream failed"}}),
        Raw(200, "<html>Sign in to the network</html>"),
    ],
)
def test_passing_trouble_is_retried_and_each_try_is_in_the_ledger(ask, fake_model, trouble):
    fake_model.script = [trouble, trouble, "Here."]

    [reply] = ask()

    assert (reply.text, outcomes(), len(fake_model.requests)) == ("Here.", ["error", "error", "answered"], 3)


def test_retry_after_is_obeyed(ask, fake_model):
    opens_at = []

    def rate_limited(request):
        if not opens_at:
            opens_at.append(time.monotonic() + 0.3)
        return error(429, "Wait", headers={"Retry-After": "0.3"}) if time.monotonic() < opens_at[0] else None

    fake_model.reply = rate_limited
    ask()

    assert outcomes() == ["error", "answered"]


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        (error(429, "You exceeded your quota", "insufficient_quota"), "exceeded your quota"),
        (error(402, "Add credit"), "Add credit"),
        (error(401, "Incorrect key"), "key was not accepted"),
        (error(404, "No such model", "model_not_found"), "No such model"),
    ],
)
def test_an_account_problem_pauses_the_job_with_its_cause_and_no_storm(ask, fake_model, trouble, cause):
    fake_model.reply = lambda request: trouble
    ask(times=40, concurrency=4)

    job = Job.objects.get()
    assert (job.status, job.failed) == ("paused", 0)
    assert cause in job.message
    assert len(fake_model.requests) <= 4

    fake_model.reply = lambda request: None
    resume(job)
    finish_jobs()
    assert len(Calling.results) == 40


def test_an_endpoint_that_stays_away_pauses_the_job(ask, fake_model):
    fake_model.reply = lambda request: Raw(0)

    assert ask(times=3) == []
    assert Job.objects.get().status == "paused"


def test_a_request_that_always_fails_costs_only_its_own_item(ask, fake_model):
    fake_model.script = [error(500, "Boom")] * 5

    assert len(ask(times=3)) == 2
    job = Job.objects.get()
    assert (job.status, job.done, job.failed) == ("failed", 2, 1)
    assert "Boom" in job.message


def test_missing_usage_is_unknown_and_not_zero(ask, fake_model, monkeypatch):
    monkeypatch.setenv("SIMULACRA_MODEL_PRICES", "2,10")
    fake_model.script = [completion("Hi", usage=None)]

    ask()

    call = Call.objects.get()
    assert (call.input_tokens, call.output_tokens, call.cost, call.job.unpriced_calls) == (None, None, None, 1)


def test_hidden_reasoning_tokens_are_counted(ask, fake_model):
    response = completion("Hi")
    response.body["usage"]["total_tokens"] = 1120
    fake_model.script = [response]

    ask()

    assert Call.objects.get().output_tokens == 1020


def test_a_long_prompt_is_cut_by_the_rule_and_the_cut_is_recorded(ask, fake_model, monkeypatch):
    monkeypatch.setenv("SIMULACRA_MODEL_CONTEXT", "1024")

    [reply] = ask(Part("dear " * 300, keep=2, name="traits"), Part("spare " * 900, keep=1, name="story"), "Well?")

    [cut] = Call.objects.get().cuts
    assert reply.shortened and cut.startswith("story")
    assert fake_model.prompts[0].count("dear") == 300 and fake_model.prompts[0].endswith("Well?")
    assert len(fake_model.prompts[0]) <= 3 * (1024 - 50)


def test_a_prompt_that_cannot_fit_is_never_sent(ask, fake_model, monkeypatch):
    monkeypatch.setenv("SIMULACRA_MODEL_CONTEXT", "1024")

    ask("needed " * 2000)

    assert fake_model.requests == []
    assert "larger context" in Job.objects.get().message


def test_text_that_postgresql_refuses_is_cleaned_both_ways(ask, fake_model):
    fake_model.script = ['{"answer": "a\\u0000b\\ud83d"} \x00\ud83d']

    [reply] = ask("x\x00y\ud83d", answer_format=AnswerFormat(object_schema(answer={"type": "string"})))

    assert (fake_model.prompts, reply.data) == (["xy\ufffd"], {"answer": "ab\ufffd"})


def test_embeddings_are_batched_cut_to_fit_and_never_empty(run, fake_model):
    model = default_embedding_model()

    [vectors] = run(lambda client: client.embed("embed", model, ["", "word " * 20_000, *map(str, range(40))]))

    sent = [text for request in fake_model.embedding_requests for text in request["input"]]
    assert len(vectors) == len(sent) == 42 and len(fake_model.embedding_requests) > 1
    assert all(sent) and max(map(len, sent)) <= 3 * 8192


def test_a_resumed_item_replays_its_finished_steps(run, fake_model):
    model, messages = default_chat_model(), [message("user", "Same words")]

    async def two_steps(client):
        return [(await client.chat(step, model, messages, max_tokens=50)).text for step in ("first", "second")]

    fake_model.script = ["a", "b", "c", error(402, "Add credit"), "d"]
    run(two_steps, times=2)
    resume(Job.objects.get())
    finish_jobs()

    assert Calling.results == [["a", "b"], ["c", "d"]]
    assert len(fake_model.requests) == 5


def test_the_key_is_sent_and_is_stored_nowhere_in_the_clear(ask, fake_model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-planted-key")
    fake_model.script = [error(500, "Bad header sk-planted-key"), error(401, "Incorrect key sk-pla***key")]

    ask()

    assert fake_model.keys_seen == {"sk-planted-key"}
    assert "sk-pla" not in str([list(model.objects.values()) for model in (Call, Job, Endpoint)])


@pytest.mark.parametrize(("key", "shown"), [("sk-planted-key", "[key]"), ("none", "none")])
def test_a_key_in_a_reply_is_masked_unless_it_is_only_a_word(ask, fake_model, monkeypatch, key, shown):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    fake_model.script = [f"Yours is {key}."]

    [reply] = ask()

    assert reply.text == Call.objects.get().reply == f"Yours is {shown}."


def test_calls_in_flight_are_lowered_under_a_rate_limit_and_raised_again(ask, fake_model):
    def refuses_a_crowd_at_first(request):
        # The last ones are held long enough for a crowd to gather on a busy machine too.
        crowd.seconds = 0.5 if len(crowd.sizes) > 54 else 0.06
        return error(429, "Slow down") if len(crowd.sizes) <= 16 else None

    fake_model.reply = crowd = Crowd(refuses_a_crowd_at_first, seconds=0.06)

    assert len(ask(times=70, concurrency=8)) == 70
    assert max(crowd.sizes[16:19]) <= 3
    assert max(crowd.sizes[40:]) >= 6


def test_waits_grow_and_are_jittered(ask, fake_model, monkeypatch):
    waits = []

    async def note(session, seconds):
        # A wait of no length is only a look at whether the job has been paused.
        if seconds:
            waits.append(seconds)

    monkeypatch.setattr("simulacra_site.llm.client.BACKOFF", (1, 2, 4))
    monkeypatch.setattr("simulacra_site.llm.session.Session.wait", note)
    fake_model.script = [error(503, "Overloaded")] * 3
    ask()

    assert waits == pytest.approx([1, 2, 4], rel=0.25) and waits != [1, 2, 4]


def test_the_sdk_makes_no_tries_of_its_own(ask, fake_model):
    fake_model.reply = lambda request: error(500, "Boom")

    ask()

    assert len(fake_model.requests) == Call.objects.count() == 5


def test_a_temperature_out_of_range_is_an_error_and_is_not_dropped(ask, fake_model):
    fake_model.script = [error(400, "Invalid 'temperature': decimal above maximum value. Expected a value <= 2.")]

    assert ask(parameters={"temperature": 3}, answer_format=RATING) == []
    assert default_chat_model().adaptations == []


def test_a_complaint_that_quotes_the_request_drops_only_what_it_names(ask, fake_model):
    def quoting(request):
        fault = {"loc": ["body", "response_format"], "msg": "Extra inputs are not permitted", "input": request}
        return Raw(422, {"detail": [fault]}) if "response_format" in request else {"answer": 4}

    fake_model.reply = quoting
    ask(parameters={"temperature": 0.3}, answer_format=RATING)

    assert fake_model.requests[-1]["temperature"] == 0.3


def test_a_prompt_flagged_by_moderation_is_an_outcome_and_not_a_pause(ask, fake_model):
    fake_model.script = [error(403, "This model requires moderation. Your input was flagged.", 403)]

    assert [reply.outcome for reply in ask(times=2)] == ["filtered", "answered"]


def test_a_402_that_says_when_to_return_is_waited_out(ask, fake_model):
    fake_model.script = [error(402, "Too much is in flight", headers={"Retry-After": "0.01"})]

    assert len(ask()) == 1


def test_a_redirect_is_not_followed(ask, fake_model):
    fake_model.script = [Raw(307, "", {"Location": f"{fake_model.url}/elsewhere"})]

    ask()

    assert (Job.objects.get().status, len(fake_model.requests)) == ("paused", 1)


def test_the_environments_openai_settings_reach_no_other_endpoint(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "planted")
    monkeypatch.setenv("OPENAI_ORG_ID", "planted")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "planted")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: planted")
    seen = []
    monkeypatch.setattr(
        _Handler, "do_POST", lambda handler: seen.append(str(handler.headers)) or handler.send_error(404)
    )

    with closing(FakeModel()) as other:
        transport = Transport(Endpoint(base_url=other.url))

        async def post():
            await transport.post("chat", {})
            await transport.close()

        async_to_sync(post)()

    assert len(seen) == 1 and "planted" not in seen[0]
