"""Agents as models."""

import socket
import threading
from decimal import Decimal

import openai
import pytest
from django.db.models import Sum
from django.test import RequestFactory

from characters.interviews.models import Participant
from simulacra_site.api import waiting
from simulacra_site.api.models import Completion
from simulacra_site.llm.models import Call
from simulacra_site.privacy.withdrawal import withdraw
from simulation.methods.registry import METHODS
from simulation.models import Conversation, Utterance
from tests.api.calling import Program, body_of, events_of, refusal_of, set_prices
from tests.factories import finish_jobs, make_version, wait_until
from tests.fake_model import completion, error
from tests.people import make_answer, make_participant

MACM = "odile-marsh:macm"


def content_of(events):
    return "".join(choice["delta"].get("content", "") for each in events[:-1] for choice in each["choices"])


def test_every_method_answers_through_the_ledger(program, odile, project, fake_model):
    person = make_participant(project)
    make_answer(person, "trust", "Yes"), make_answer(person, "dictator", 2, instrument="games")
    names = [each["id"] for each in program.get("/openai/models")["data"]] + ["0.9/0.5/0/1/0.25:ocean"]
    assert {name.split(":")[1] for name in names} == set(METHODS)

    answers = [body_of(program.complete("What did you buy?", model=name)) for name in names]

    assert {each["simulacra"]["outcome"] for each in answers} == {"answered"}
    assert "Neuroticism: 0.25" in fake_model.prompts[-1]
    assert Call.objects.filter(model__kind="chat").count() == len(fake_model.requests)
    assert sum(each["usage"]["total_tokens"] for each in answers) == 120 * len(fake_model.requests)


def test_a_history_that_is_sent_again_is_not_paid_for_again(program, odile, fake_model):
    said = []
    for text in ["I keep a tortoise named Gulliver.", *(f"Question {n}?" for n in range(5)), "My tortoise Gulliver?"]:
        said += [text, program.reply_to(*said, text, model=MACM)]

    assert (len(fake_model.requests), Conversation.objects.count()) == (7 * 4, 1)
    assert "I keep a tortoise" in fake_model.prompts[-1], "It left working memory, and was recalled."

    embedded = len(fake_model.embedding_requests)
    edited = body_of(program.complete(*said[:-2], "What is my tortoise called?", model=MACM))["simulacra"]

    assert len(fake_model.requests) == 8 * 4
    assert len(fake_model.embedding_requests) == embedded + 2, "The query, and the new turn's memory."
    assert edited["turn"] == 7 and Conversation.objects.get(pk=edited["conversation"]).branched_from
    assert "My tortoise Gulliver?" not in fake_model.prompts[-1]


def test_a_history_from_elsewhere_is_recalled_costs_no_chat_call_and_is_marked(program, odile, fake_model, client):
    history = ["I keep a tortoise named Gulliver.", "How slow.", *["And?", "Nothing."] * 5]

    answer = body_of(program.complete(*history, "My tortoise named Gulliver?", model=MACM))

    assert len(fake_model.requests) == 4 and "I keep a tortoise" in fake_model.prompts[-1]
    turns = program.get(f"/conversations/{answer['simulacra']['conversation']}/turns")["items"]
    assert [each["replies"][0]["outcome"] for each in turns] == ["given"] * 6 + ["answered"]
    client.force_login(program.user)
    assert client.get(Conversation.objects.get().get_absolute_url()).text.count("Given by a program") == 6


def test_the_history_that_was_sent_is_the_one_that_the_agent_is_shown(program, odile, fake_model):
    fake_model.script = ["First.", "Second."]
    assert [program.reply_to("Hello.") for _ in range(2)] == ["First.", "Second."], "A repetition is asked anew."

    for reply in ("First.", "Second.", "Edited."):
        program.reply_to("Hello.", reply, "Go on.")
        assert [each["content"] for each in fake_model.requests[-1]["messages"][1:]] == ["Hello.", reply, "Go on."]

    assert Utterance.objects.filter(is_given=True).count() == 1


def test_the_callers_system_prompt_follows_the_agents_and_its_parameters_reach_the_model(program, odile, fake_model):
    settings = {"temperature": 0, "top_p": 0.5, "seed": 7, "max_tokens": 33}

    program.reply_to("Hello.", model=MACM, system="Answer in $name French.", n=1, user="me", stop=None, **settings)

    *inner, answer = fake_model.requests
    assert {name: answer[name] for name in settings} == settings
    system = answer["messages"][0]["content"]
    assert "ferry pilot" in system and system.endswith("Answer in $name French.")
    assert "French" not in str(inner)


@pytest.mark.parametrize(
    "texts, options, status, named",
    [
        (["Hi."], {"n": 2}, 422, "“n”"),
        (["Hi."], {"tools": [{"type": "function"}]}, 422, "“tools”"),
        (["Hi.", "I begin"], {}, 422, "last message"),
        ([[{"type": "image_url"}]], {}, 400, "messages.0.content"),
        (["x" * 8001], {}, 422, "8,000"),
        (["Hi."], {"model": "odile:macm"}, 404, "no model"),
        (["Hi."], {"model": "odile-marsh:interview"}, 404, "simulates a person"),
        (["Hi."], {"model": "odile-marsh:rag:llama3:8b"}, 404, "llama3:8b"),
    ],
    ids=range(8),
)
def test_what_cannot_be_honoured_is_refused_by_name(program, odile, texts, options, status, named):
    found, message = refusal_of(program.complete(*texts, **options))

    assert found == status and named in message
    assert not Conversation.objects.exists()


def test_namesakes_go_by_their_ids(program, odile, project):
    twin = make_version(project, "Odile  MARSH")

    assert refusal_of(program.complete("Hi."))[0] == 404
    assert f"{twin.character_id}:macm" in [each["id"] for each in program.get("/openai/models")["data"]]


@pytest.mark.parametrize(
    "reply, outcome, finish_reason, message",
    [
        (completion("Well, I", "length"), "cut-off", "length", {"content": "Well, I", "refusal": None}),
        (completion(None, refusal="I won’t."), "refused", "content_filter", {"content": None, "refusal": "I won’t."}),
        (completion("", "content_filter"), "filtered", "content_filter", {"content": "", "refusal": None}),
        (completion(" ", usage=None), "empty", "stop", {"content": "", "refusal": None}),
    ],
)
def test_an_answer_that_is_not_whole_says_so(program, odile, fake_model, reply, outcome, finish_reason, message):
    fake_model.reply = lambda request: reply

    whole, events = body_of(program.complete("Hi.")), events_of(program.complete("Hi.", stream=True))

    assert whole["choices"] == [
        {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish_reason}
    ]
    assert (whole["usage"] is None) == (outcome == "empty")
    [last] = events[-2]["choices"]
    assert (last["finish_reason"], last["delta"].get("refusal")) == (finish_reason, message["refusal"])
    assert content_of(events) == (message["content"] or "")
    assert whole["simulacra"]["outcome"] == events[-2]["simulacra"]["outcome"] == outcome


def test_a_retry_after_a_failure_or_a_timeout_pays_for_nothing_twice(program, odile, fake_model, monkeypatch):
    fake_model.script = [None, None, None, error(401, "Bad key")]
    failed = program.complete("Hello.", model=MACM)
    assert refusal_of(failed)[0] == 424 and "key was not accepted" in refusal_of(failed)[1]
    with monkeypatch.context() as patch:
        patch.setattr("simulacra_site.api.completions.following.LONGEST_WAIT", 0)
        assert program.complete("Hello.", model=MACM)["X-Should-Retry"] == "true"
    finish_jobs()

    assert program.reply_to("Hello.", model=MACM) == Utterance.objects.get().text

    assert len(fake_model.requests) == 5
    assert len({program.reply_to("Hello.", key="once") for _ in range(2)}) == 1 and len(fake_model.requests) == 6


def test_a_stream_that_is_hung_up_on_stops_and_one_taken_back_says_so(program, odile, fake_model, monkeypatch):
    def worker_writes(*steps):
        steps = iter(steps)
        monkeypatch.setattr(waiting, "rest", lambda: Utterance.objects.filter(outcome="").update(**next(steps)))

    worker_writes({"text": "Well"}, {"text": "Yes.", "outcome": "answered"})
    assert "took back" in events_of(program.complete("One?", stream=True))[-1]["error"]["message"]
    assert program.reply_to("One?") == "Yes."

    worker_writes({"text": "<thi"}, {"text": "Well"})
    stream = program.complete("Two?", stream=True)._iterator
    assert b'"Well"' in next(filter(None, stream))
    stream.close()
    assert Utterance.objects.filter(stopped=True).get().text == "Well"


def test_the_tokens_limit_is_never_passed(program, odile, project):
    limited = Program(program.user, project, scope="chat", limit=Decimal("0.8"))
    assert "no prices" in refusal_of(limited.complete("Hello."))[1]
    set_prices(0, 1000)

    statuses = [limited.complete(f"Number {n}?").status_code for n in range(10)]

    # A reply costs $0.02 and could cost $0.50, and a fifth of what is free is kept for memories.
    assert statuses == [200] * 9 + [402]
    assert limited.get("/token")["spent"] == float(Call.objects.aggregate(all=Sum("cost"))["all"]) == 0.18


def test_a_reply_that_a_limit_stopped_is_finished_under_a_token_without_one(program, odile, project, fake_model):
    set_prices(0, 1000)
    limited = Program(program.user, project, scope="chat", limit=Decimal("0.1"))
    assert refusal_of(limited.complete("Hello."))[0] == 402

    assert program.complete("Hello.").status_code == 200
    assert (Conversation.objects.count(), len(fake_model.requests)) == (1, 1)


def test_a_persons_agent_answers_only_with_their_consent_and_leaves_with_them(program, project, fake_model):
    person = make_participant(project)
    make_participant(project, endpoints=[])
    assert "consent" in refusal_of(program.complete("Hi.", model="participant-2:demographic"))[1]
    program.reply_to("Hi.", model="participant-1:demographic", key="k")
    assert person.exports.count() == 1

    Participant.objects.filter(pk=person.pk).update(state="paused")
    assert "paused" in refusal_of(program.complete("Hi.", model="participant-1:demographic"))[1]
    withdraw(participant=person)

    assert refusal_of(program.complete("Hi.", model="participant-1:demographic", key="k"))[0] == 404
    assert not Completion.objects.exists() and len(fake_model.requests) == 1


def test_waiting_requests_leave_threads_for_the_pages(program, odile, monkeypatch):
    monkeypatch.setattr(waiting, "_places", threading.BoundedSemaphore(1))
    with waiting.place():
        busy = program.complete("Hi.")

    assert (busy.status_code, busy["Retry-After"], Conversation.objects.count()) == (429, "2", 0)
    assert events_of(program.complete("Hi.", stream=True)) and program.reply_to("Hi.")


def test_a_caller_who_hangs_up_is_no_longer_waited_for(monkeypatch):
    monkeypatch.setattr(waiting, "LOOK_SECONDS", 0)
    ours, theirs = socket.socketpair()
    with ours:
        looks = waiting.looks(RequestFactory().get("/", **{"gunicorn.socket": ours}), 60)
        next(looks), next(looks)
        theirs.close()

        with pytest.raises(waiting.HungUp):
            next(looks)


def test_the_openai_sdk_gets_words_as_they_are_written(live_server, working, project, researcher, odile, fake_model):
    sdk = openai.OpenAI(base_url=f"{live_server.url}/api/v1/openai", api_key=Program(researcher, project).secret)
    asked = {"model": "odile-marsh:prompt", "messages": [{"role": "user", "content": "Hello."}]}
    pieces = []
    fake_model.script = ["Cold and clear."]
    fake_model.before_word = lambda number: number and wait_until(lambda: pieces)

    with sdk.chat.completions.stream(**asked, stream_options={"include_usage": True}) as stream:
        for event in stream:
            pieces += [event.delta] if event.type == "content.delta" else []
        final = stream.get_final_completion()

    assert pieces[0] == "Cold" and final.choices[0].message.content == "Cold and clear."
    assert (final.usage.total_tokens, Conversation.objects.count()) == (120, 1)
    with pytest.raises(openai.NotFoundError, match="no model"):
        sdk.models.retrieve("nobody:macm")
