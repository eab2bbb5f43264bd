"""Planted markers: no agent is shown the answer that it is predicting, or any of that category."""

import pytest

from experiments.instruments.registry import INSTRUMENTS
from experiments.matches.launching import launch_game
from experiments.matches.plans import estimate_game, plan_game
from experiments.models import Response
from simulacra_site.llm.defaults import default_chat_model
from simulation.agents import Setup
from simulation.chat.conversations import say, start_conversation
from tests.agents.steps import SURVEY, prompts_for
from tests.factories import finish_jobs
from tests.people import make_answer, make_participant, make_participants


def markers_in(prompt):
    return {word.strip("<>") for word in prompt.split() if word.startswith("<<")}


def by_question(fake_model):
    asked = [(each["messages"][-1]["content"], each["messages"][0]["content"]) for each in fake_model.requests]
    return {
        item.code: markers_in(system) for last, system in asked for item in SURVEY.items if f"{item.text}\n" in last
    }


@pytest.mark.parametrize("method", ["composite", "maximal"])
def test_the_item_its_category_and_the_second_wave_are_never_shown(project, fake_model, run_on, method):
    person = make_participant(project)
    for item in SURVEY.items:
        own = {"instrument": "Habits", "category": item.category, "question": item.text}
        make_answer(person, item.code, f"<<{item.code}>>", **own)
        make_answer(person, item.code, "<<second-wave>>", wave=2, **own)
    make_answer(person, "debts", "<<other-survey-same-category>>", category="MONEY")
    make_answer(person, "Q17", "<<other-key-same-words>>", question="have you  sailed a catamaran?")
    make_answer(person, "toast", "<<unrelated>>")
    make_answer(make_participant(project), "toast", "<<someone-else>>")
    run_on([person], method)

    of_money = {"sail", "other-key-same-words", "unrelated"}
    of_sailing = {"lend", "save", "other-survey-same-category", "unrelated"}
    assert by_question(fake_model) == {"lend": of_money, "save": of_money, "sail": of_sailing}
    assert not any(markers_in(each) for kind in ("notes", "expert") for each in prompts_for(fake_model, kind))


def test_a_category_set_after_the_answers_came_holds_even_if_part_is_asked(project, fake_model, run_on):
    person = make_participant(project)
    for code in ("save", "sail"):
        make_answer(person, code, f"<<{code}>>", instrument="Habits")
    run_on([person], "composite", options={"only": "lend"})

    assert by_question(fake_model) == {"lend": {"sail"}}


def test_in_a_series_no_reply_can_carry_the_answer_to_a_later_item(project, fake_model, run_on):
    person = make_participant(project)
    for item in SURVEY.items:
        make_answer(person, item.code, f"<<{item.code}>>", instrument="Habits", category=item.category)
    run_on([person], "composite", options={"asking": "in-order"})

    assert [markers_in(each) for each in fake_model.prompts] == [set()] * 3
    assert Response.objects.filter(degraded=True, trace__failures={"answers": "all withheld"}).count() == 3


@pytest.mark.parametrize("instrument", ["big-five", "games", "short-attitudes", "replications"])
def test_each_built_in_instrument_withholds_its_own_categories(project, fake_model, run_on, instrument):
    person, battery = make_participant(project), INSTRUMENTS[instrument].built_in_battery()
    marker = {key: str(number) for number, key in enumerate(battery.questions)}
    for key, each in battery.questions.items():
        make_answer(
            person, key, f"<<{marker[key]}>>", instrument=instrument, category=battery.category(key), question=each.text
        )
    run = run_on([person], "composite", instrument=instrument, concurrency=1)

    asked = run.items.filter(trials__isnull=False).order_by("trials__position")
    for item, prompt in zip(asked, fake_model.prompts, strict=True):
        assert markers_in(prompt), "Nothing at all was shown, so this would prove nothing."
        related = [key for key in battery.questions if battery.category(key) == battery.category(item.key)]
        assert markers_in(prompt).isdisjoint(marker[key] for key in related)


def test_maximal_withholds_a_demographic_fact_that_is_the_answer(project, researcher, fake_model):
    person = make_participant(project, demographics={"age": "52", "ideology": "<<ideology>>"})
    make_answer(person, "polviews", "<<answer>>", question="Left or right?")
    setup = Setup("maximal", default_chat_model())
    for text in ("Left or right?", "Lovely day."):
        chat = start_conversation(project=project, by=researcher, who=person, setups=[setup])
        say(conversation=chat, text=text, by=researcher)
        finish_jobs()

    predicted, other = prompts_for(fake_model, "answer")
    assert (markers_in(predicted), markers_in(other)) == (set(), {"ideology", "answer"})
    assert "age: 52" in predicted


def test_a_repeated_game_withholds_the_persons_own_play_of_it(project, researcher, fake_model):
    people = make_participants(project, 2)
    for person in people:
        for game in ("trust-first", "trust-second", "dictator"):
            make_answer(person, game, f"<<{game}>>", instrument="games")
    plan = plan_game(project=project, game="trust", rounds=1, methods=["maximal"], participants=people)
    expected = estimate_game(plan)
    launch_game(plan, started_by=researcher)
    finish_jobs()

    assert expected.calls == 2 * 4 + 2 + 2
    assert {frozenset(markers_in(each)) for each in prompts_for(fake_model, "answer")} == {frozenset(["dictator"])}
