"""What each method shows a model, and what is made only once."""

from decimal import Decimal

import pytest
from django.db import connection, connections
from django.urls import reverse
from django.utils import timezone

from characters.interviews.models import Participant
from characters.interviews.participants import add_transcript
from experiments.estimates import estimate
from experiments.instruments.registry import INSTRUMENTS
from experiments.launching import launch
from experiments.models import Response, Run
from experiments.plans import plan_run
from experiments.trials import AskTrials
from simulacra_site.errors import UserError
from simulacra_site.jobs import control
from simulacra_site.llm.defaults import default_chat_model, default_embedding_model
from simulacra_site.llm.models import Endpoint, LanguageModel
from simulacra_site.locks import key_of
from simulacra_site.transfer.folders.registry import find_record
from simulacra_site.transfer.folders.verifying import verify_folder
from simulacra_site.transfer.folders.writing import export_folder
from simulation.models import Agent, Notes, Passage, Route
from simulation.people.routing import route_digest
from simulation.subjects import PERSON
from tests.agents.steps import SURVEY, as_experts, kind_of, long_interview, prompts_for
from tests.factories import finish_jobs, make_version
from tests.fake_model import completion, error, prompt_of
from tests.people import make_answer, make_participant, make_participants

SOURCES = {
    "transcript": "dairy farm",
    "reflections": "by the demographer",
    "summary": "by the summariser",
    "demographics": "age: 52",
    "persona": "likes a plan",
    "answers": "Marmalade",
}


@pytest.fixture(autouse=True)
def experts(fake_model):
    fake_model.reply = as_experts


def test_each_method_shows_its_own_sources_and_no_others(project, fake_model, run_on):
    person = make_participant(project, name="Wilhelmina Orr", code="LAB-77")
    make_answer(person, "toast", "Marmalade")
    shown = {}
    for method in ("interview", "demographic", "persona", "summary", "composite", "maximal"):
        run_on([person], method, options={"only": "sail"})
        shown[method] = {name for name, words in SOURCES.items() if words in prompts_for(fake_model, "answer")[-1]}

    assert shown == {
        "interview": {"transcript", "reflections"},
        "demographic": {"demographics"},
        "persona": {"persona"},
        "summary": {"summary"},
        "composite": {"answers"},
        "maximal": SOURCES.keys() - {"summary"},
    }
    assert not any("Wilhelmina" in each or "LAB-77" in each for each in fake_model.prompts)


def test_placeholders_in_a_persons_words_reach_the_model_as_typed(project, fake_model, run_on):
    typed = "I earn $name and {0} or {{ x }}."
    person = make_participant(project, exchanges=[{"question": "Pay?", "answer": typed}], persona=typed)
    make_answer(person, "pay", typed)
    run_on([person], "maximal", options={"only": "sail"})

    assert prompts_for(fake_model, "answer")[0].count(typed) == 3


def test_reflections_are_made_once_a_person_and_routes_once_a_question(project, fake_model, run_on):
    people = make_participants(project, 4)
    run_on(people, "interview", repeats=2, concurrency=16)
    run_on(people[:2], "interview", seed=9)

    assert (len(prompts_for(fake_model, "notes")), len(prompts_for(fake_model, "expert"))) == (16, 3)
    assert not any("dairy farm" in each for each in prompts_for(fake_model, "expert"))
    for prompt in prompts_for(fake_model, "answer"):
        expert = "demographer" if "catamaran" in prompt else "behavioural economist"
        assert prompt.count(" by the ") == prompt.count(f" by the {expert}") == 5


@pytest.mark.parametrize("concurrency", [1, 8])
def test_a_resumed_run_pays_for_no_note_or_route_twice(project, fake_model, run_on, monkeypatch, concurrency):
    monkeypatch.setenv("SIMULACRA_MODEL_CONTEXT", "8000")
    run = run_on(
        make_participants(project, 2, exchanges=long_interview(60)), "interview", finish=False, concurrency=concurrency
    )
    answered = []

    def out_of_credit_after(limit):
        def reply(request):
            if len(answered) >= limit:
                return error(401, "Bad key")
            answered.append(request)
            return as_experts(request)

        return reply

    for limit in (1, 5, 10, 13, 1000):
        fake_model.reply = out_of_credit_after(limit)
        finish_jobs()
        run.job.refresh_from_db()
        assert run.job.status == ("finished" if limit == 1000 else "paused")
        control.resume(run.job)

    # Two people, four experts, and a transcript that is read in two stretches.
    assert [sum(kind_of(each) == kind for each in answered) for kind in ("notes", "expert", "answer")] == [16, 3, 6]


def test_a_question_that_another_worker_is_routing_is_waited_for(project, fake_model, run_on):
    run = run_on(make_participants(project, 1), "interview", finish=False, options={"only": "sail"})
    key = key_of(route_digest(Agent.objects.get(), SURVEY.items[2].text))
    other = connections.create_connection("default")
    other.cursor().execute("SELECT pg_advisory_lock(%s)", [key])
    tries = []

    def other_worker_finishes(execute, sql, params, many, context):
        result = execute(sql, params, many, context)
        if "pg_try_advisory_lock" in sql and params == [key] and not tries:
            tries.append(key)
            digest = route_digest(Agent.objects.get(), SURVEY.items[2].text)
            Route.objects.create(digest=digest, job_id=run.pk, outcome="answered", expert="psychologist")
            other.close()
        return result

    with connection.execute_wrapper(other_worker_finishes):
        finish_jobs()

    assert prompts_for(fake_model, "expert") == []
    assert "by the psychologist" in prompts_for(fake_model, "answer")[0]


def test_a_lesion_keeps_what_it_cut_from_the_experts_too(project, fake_model, run_on):
    exchanges = [{"question": "Next?", "answer": f"fact-{number}."} for number in range(20)]
    person = make_participant(
        project, exchanges=[*exchanges, {"question": "", "answer": "fact-20.", "kind": "reflection"}]
    )

    def seen(method, seed):
        fake_model.requests.clear()
        run_on([person], method, seed=seed, options={"only": "sail"})
        prompts = [*prompts_for(fake_model, "notes"), *prompts_for(fake_model, "answer")]
        [kept] = {frozenset(number for number in range(21) if f"fact-{number}." in each) for each in prompts}
        return kept

    whole, half, fifth = seen("interview", 1), seen("lesion-50", 1), seen("lesion", 1)
    assert (len(whole), len(half), len(fifth)) == (21, 10, 4)
    assert fifth < half < whole - {20}
    assert seen("lesion", 1) == fifth != seen("lesion", 2)


def test_a_long_transcript_is_retrieved_from_and_the_run_says_so(project, fake_model, run_on, monkeypatch, signed_in):
    monkeypatch.setenv("SIMULACRA_MODEL_CONTEXT", "4096")
    long, other = make_participants(project, 2, exchanges=long_interview())
    run = run_on([long, other, make_participant(project)], "interview")

    assert Passage.objects.filter(subjects=[long.pk]).count() == 120
    assert Passage.objects.count() == 240
    assert sum(each["input"] == [SURVEY.items[2].text] for each in fake_model.embedding_requests) == 1
    assert sum("Lundy" in each for each in prompts_for(fake_model, "answer") if SURVEY.items[2].text in each) == 2
    assert not Response.objects.filter(degraded=True).exists()
    assert "of 2 people is too long" in signed_in.get(run.get_absolute_url()).text
    response = Response.objects.get(trial__item__subject=long.pk, trial__item__key="sail")
    inspector = signed_in.get(reverse("runs:trial", args=[project.pk, run.pk, response.pk])).text
    assert all(each in inspector for each in ("Exchange 91", "similarity", "Routed to the demographer"))


def test_retrieval_needs_consent_for_the_embedding_endpoint(project, run_on, monkeypatch):
    elsewhere = Endpoint.objects.create(name="Elsewhere", base_url=default_chat_model().endpoint.base_url + "/other")
    embedder = default_embedding_model()
    embedder.endpoint = elsewhere
    monkeypatch.setattr("experiments.casting.default_embedding_model", lambda: embedder)
    allowed = [default_chat_model().endpoint]
    run_on([make_participant(project, endpoints=allowed)], "interview", finish=False)

    with pytest.raises(UserError, match="Participant 2 does not cover Elsewhere"):
        run_on([make_participant(project, exchanges=long_interview(200), endpoints=allowed)], "interview")


def test_notes_that_could_not_be_had_are_flagged_and_asked_for_by_the_next_run(
    project, researcher, fake_model, run_on, tmp_path
):
    person = make_participant(project)
    fake_model.reply = lambda request: completion('{"notes": ["She', "length") if kind_of(request) == "notes" else None
    run_on([person], "interview", "summary")

    assert len(prompts_for(fake_model, "notes")) == 5
    outcomes = set(Response.objects.values_list("trial__condition__method", "outcome", "degraded"))
    assert outcomes == {("interview", "answered", True), ("summary", "cut-off", True)}
    kind, record = find_record(project, "last")
    export_folder(kind=kind, record=record, user=researcher, path=tmp_path / "run")
    assert verify_folder(tmp_path / "run").problems == []

    fake_model.reply = as_experts
    again = run_on([person], "interview", "summary")
    assert not Response.objects.filter(trial__condition__run=again, degraded=True).exists()


@pytest.mark.parametrize(
    "reply", [{"notes": [f"N{n}" for n in range(30)]}, "\n".join(f"{n + 1}. N{n}" for n in range(30))]
)
def test_too_many_notes_or_a_plain_list_cost_no_second_call(project, fake_model, run_on, reply):
    fake_model.reply = lambda request: reply if kind_of(request) == "notes" else None
    run_on([make_participant(project)], "interview")

    assert len(prompts_for(fake_model, "notes")) == 4
    assert [each.lines for each in Notes.objects.all()] == [[f"N{n}" for n in range(20)]] * 4


def test_a_transcript_corrected_after_launch_is_no_longer_sent(project, fake_model, run_on):
    person = make_participant(project)
    run = run_on([person], "interview", finish=False)
    corrected = add_transcript(
        participant=person, exchanges=[{"question": "Home?", "answer": "A town."}], source="Them"
    )
    finish_jobs()

    assert fake_model.requests == []
    assert "has been changed" in run.job.items.first().error
    person.transcripts.filter(pk=corrected.pk).update(approved_at=timezone.now())
    run_on([person], "interview")
    assert not any("dairy farm" in each for each in fake_model.prompts)


def test_a_transcript_corrected_in_the_middle_of_a_run_is_no_longer_sent(project, fake_model, run_on, monkeypatch):
    person, store = make_participant(project), AskTrials.store

    def store_and_correct(task, results):
        store(task, results)
        add_transcript(participant=person, exchanges=[{"question": "Home?", "answer": "A town."}], source="Them")

    monkeypatch.setattr(AskTrials, "store", store_and_correct)
    monkeypatch.setattr("simulacra_site.llm.guard.FRESH_SECONDS", 0)
    run = run_on([person], "interview", finish=False, repeats=10, concurrency=1)
    finish_jobs()

    assert len(prompts_for(fake_model, "answer")) < 30
    assert "has been changed" in run.job.items.filter(status="failed").first().error


def test_what_does_not_fit_is_refused_before_launch_with_the_reason(project, fake_model, run_on):
    ready, waiting = make_participant(project), make_participant(project, approved=False)
    bare, character = make_participant(project, exchanges=None, demographics={}, persona=""), make_version(project)
    for people, method, more, reason in [
        ([ready, waiting], "interview", {}, "Participant 2, for whom the newest transcript waits"),
        ([bare], "lesion", {}, "there is no transcript"),
        ([bare], "demographic", {}, "none of age, gender"),
        ([bare], "persona", {}, "no paragraph"),
        ([ready], "composite", {}, "no first-wave answers"),
        ([ready], "macm", {"versions": [character]}, "macm simulates a character, and Participant 1 is a person"),
        ([], "interview", {"versions": [character]}, "Odile Marsh is a character"),
        ([ready], "interview", {"instrument": "self-report"}, "cannot be put to agents of real people"),
        ([bare], "interview", {"skip_unfit": True}, "Nobody is left to ask"),
    ]:
        with pytest.raises(UserError, match=reason):
            run_on(people, method, **more)
    assert not Run.objects.exists() and fake_model.requests == []


def test_those_left_out_are_left_out_of_every_method_and_counted(project, run_on, signed_in):
    people = [
        *make_participants(project, 2),
        make_participant(project, approved=False),
        make_participant(project, endpoints=[]),
    ]
    Participant.objects.filter(pk=people[1].pk).update(state="paused")
    run = run_on(project.participants.all(), "demographic", "interview", skip_unfit=True)

    assert set(run.items.values_list("subject", flat=True)) == {people[0].pk}
    page = signed_in.get(run.get_absolute_url()).text
    assert all(f"1 person because {why}" in page for why in ("they have paused", "the newest", "their consent"))


FOR_PEOPLE = [name for name, each in INSTRUMENTS.items() if PERSON in each.subject_kinds and name != "questionnaire"]


@pytest.mark.parametrize("instrument", FOR_PEOPLE)
def test_a_person_takes_every_instrument_that_fits_as_estimated(project, researcher, fake_model, signed_in, instrument):
    options = {"jung": {"items_per_cell": 1}, "asch": {"control": "no"}}.get(instrument, {})
    person = make_participant(project)
    make_answer(person, "toast", "Marmalade")
    plan = plan_run(project=project, instrument=instrument, methods=["maximal"], participants=[person], options=options)
    expected = estimate(plan)
    run = launch(plan, started_by=researcher)
    finish_jobs()

    assert Response.objects.filter(outcome="answered", degraded=False).count() == expected.trials
    assert len(fake_model.requests) == expected.calls
    assert signed_in.get(run.get_absolute_url()).status_code == 200
    assert signed_in.get(reverse("populations:poll", args=[project.pk, run.pk])).status_code == 200


def test_the_estimate_counts_notes_and_routes_once_and_brackets_the_cost(
    project, researcher, fake_model, survey, monkeypatch
):
    monkeypatch.setenv("SIMULACRA_MODEL_CONTEXT", "8000")
    people = [make_participant(project, exchanges=long_interview(size)) for size in (2, 3, 10, 30, 70)]
    for each in people:
        make_answer(each, "toast", "Marmalade")
    LanguageModel.objects.filter(kind="chat").update(input_price=Decimal(10), output_price=Decimal("0.01"))
    LanguageModel.objects.exclude(kind="chat").update(input_price=0)

    def billed(request):
        reply = fake_model._example(request["response_format"]["json_schema"]["schema"])
        return completion(str(reply).replace("'", '"'), usage=(len(prompt_of(request)) // 4, 20))

    fake_model.reply = billed
    methods = ["interview", "maximal", "summary", "lesion", "demographic"]
    made_once = []
    for _ in range(2):
        plan = plan_run(project=project, instrument=survey, methods=methods, participants=people)
        expected = estimate(plan)
        job = launch(plan, started_by=researcher).job
        finish_jobs()
        job.refresh_from_db()
        assert job.calls == expected.calls == 75 + expected.calls_made_once
        assert expected.cost[0] < job.cost < expected.cost[1]
        made_once.append(expected.calls_made_once)
    assert made_once[0] > 48 and made_once[1] == 0
