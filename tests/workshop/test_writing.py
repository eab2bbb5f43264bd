from collections import Counter
from random import Random

import pytest

from characters.questions import floors, needs_story
from characters.workshop.decisions import leave_out_unusable, send_back_with_marks
from characters.workshop.drafts import set_rounds
from characters.workshop.flags import flags_on
from characters.workshop.inbox import waiting_for_review
from characters.workshop.reviews import approve, set_policy, take_over
from characters.workshop.sending_back import send_back
from characters.workshop.shapes import Kind
from characters.workshop.stages import Material
from characters.workshop.writing import scoring
from characters.workshop.writing.critique import progress_of_checks, start_model_checks
from characters.workshop.writing.expansion import Expansion
from characters.workshop.writing.questionnaire import hide_length
from simulacra_site.errors import UserError
from simulacra_site.jobs.control import resume
from simulacra_site.llm.models import Call
from tests.factories import finish_jobs
from tests.fake_model import completion, error, prompt_of
from tests.workshop.steps import content_of, current, edit, reach, stage_of, statuses, texts


def when(model, words, reply):
    usual = model.reply
    model.reply = lambda request: reply if words in prompt_of(request) else usual(request)
    return usual


def test_paragraphs_are_scored_by_the_published_formula():
    scores = scoring.score_paragraphs([[2, 0], [0, 1], [3, 4]], [0.5, 0.2, 1], story_summary=[5, 0])
    assert scores == pytest.approx([80 + 50 + 120 * 0.7, 0 + 20 + 120 * 0.6, 48 + 100 + 120 * 0.3])


@pytest.mark.parametrize(("paragraphs", "choices"), [(20, 5), (80, 8)])
def test_the_choice_is_among_the_best_five_or_tenth(paragraphs, choices):
    chosen = {scoring.choose_paragraph(range(200, 200 - paragraphs, -1), Random(seed)) for seed in range(200)}
    assert chosen == set(range(choices))


def test_the_story_ends_when_no_paragraph_scores_enough(draft, reviewer, monkeypatch):
    monkeypatch.setattr(scoring, "LOWEST_SCORE", 301)
    story = reach(draft, Kind.STORY, reviewer).current_revision
    assert (story.rounds, story.is_complete) == (0, True) and "ended early" in story.note


def test_a_round_costs_three_calls_even_past_the_context(draft, reviewer, model, monkeypatch):
    monkeypatch.setenv("SIMULACRA_MODEL_CONTEXT", "3000")
    set_rounds(draft=draft, rounds=16, review_every=16)
    reach(draft, Kind.STORY, reviewer)
    calls = Counter(Call.objects.filter(item__startswith="round").values_list("item", flat=True))
    assert list(calls.values()) == [3] * 16
    expansions = [prompt for prompt in model.prompts if "Expand this one" in prompt]
    assert "nearest paragraphs" not in expansions[0] and "nearest paragraphs" in expansions[-1]
    assert len(texts(draft, Kind.STORY)) == 20


def test_a_round_that_crashed_is_resumed_without_asking_again(draft, biography, reviewer, model, monkeypatch):
    store = Expansion.store
    monkeypatch.setattr(
        Expansion, "store", lambda task, results: store(task, results) or 1 / ("round" not in results[0][0].key)
    )
    approve(revision=biography, reviewer=reviewer)
    finish_jobs()
    assert "has stopped" in waiting_for_review(draft.character.project)[0].detail
    monkeypatch.setattr(Expansion, "store", store)
    asked = len(model.requests)
    resume(stage_of(draft, Kind.STORY).job)
    finish_jobs()
    assert len(model.requests) == asked and len(texts(draft, Kind.STORY)) == 5


def test_rounds_sent_back_keep_edits_and_follow_the_instruction_from_then_on(draft, reviewer, model):
    edited = edit(reach(draft, Kind.STORY, reviewer).current_revision, reviewer, 0, text="My own words.")
    asked = len(model.requests)
    send_back(revision=edited, reviewer=reviewer, instruction="No more boats.")
    reach(draft, Kind.MEMORIES, reviewer)
    expansions = [prompt for prompt in model.prompts[asked:] if "Expand this one" in prompt]
    assert len(expansions) == 2 and all("No more boats." in prompt for prompt in expansions)
    assert texts(draft, Kind.STORY)[0].startswith("My own words.") and current(draft, Kind.STORY).rounds == 2


def test_text_that_was_cut_off_says_so(draft, reviewer, model):
    model.script = [completion("She was born.\n\nThen she", finish_reason="length")]
    revision = reach(draft, Kind.BIOGRAPHY, reviewer).current_revision
    [(key, flags)] = flags_on(revision, Material(revision)).items()
    assert key == revision.passages[1].id and "cut off" in flags[0].message


def test_a_refused_round_changes_nothing_and_is_reported(draft, reviewer, model):
    when(model, "Expand this one", "I'm sorry, but I can't help with that.")
    story = reach(draft, Kind.STORY, reviewer).current_revision
    assert texts(draft, Kind.STORY) == texts(draft, Kind.BIOGRAPHY)
    assert [(each["what"], each["text"][:9]) for each in story.problems] == [("Round 1", "I'm sorry")]


def test_an_answer_that_tells_only_the_new_event_is_added_after_its_paragraph(draft, reviewer, model):
    event = model.reply.sentence(60)
    when(model, "Expand this one", event)
    reach(draft, Kind.STORY, reviewer)
    story = texts(draft, Kind.STORY)
    assert story.index(event) > 0 and [text for text in story if text != event] == texts(draft, Kind.BIOGRAPHY)


def test_with_the_model_down_a_reviewer_writes_by_hand(draft, reviewer, model):
    model.reply = lambda request: error(401, "Bad key")
    approve(revision=reach(draft, Kind.PROFILE, reviewer).current_revision, reviewer=reviewer)
    finish_jobs()
    approve(
        revision=edit(take_over(stage=stage_of(draft, 2), by=reviewer), reviewer, 0, text="Born."),
        reviewer=reviewer,
    )
    finish_jobs()
    approve(revision=take_over(stage=stage_of(draft, Kind.STORY), by=reviewer), reviewer=reviewer, end_story=True)
    for kind in (Kind.STORY, Kind.MEMORIES, Kind.QUESTIONS):
        finish_jobs()
        revision = take_over(stage=stage_of(draft, kind), by=reviewer)
        leave_out_unusable(seen=revision, reviewer=reviewer)
        if kind == Kind.QUESTIONS:
            edit(current(draft, kind), reviewer, "new", kind="cloze", text="What?", right="Born", paragraphs="1")
        approve(revision=current(draft, kind), reviewer=reviewer)
    content = content_of(draft)
    assert (content.story.paragraphs, content.memories, content.questions[0].paragraphs) == (["Born."], [], [0])


def test_an_unreadable_memory_blocks_approval_until_it_is_tried_again(draft, reviewer, model):
    set_rounds(draft=draft, rounds=0, review_every=1)
    story = reach(draft, Kind.STORY, reviewer).current_revision
    usual = when(model, f"From the life story:\n{story.passages[2].text}", "Not JSON")
    memories = reach(draft, Kind.MEMORIES, reviewer).current_revision
    assert [(each["why"], each["text"]) for each in memories.problems] == [("Unreadable", "Not JSON")]
    with pytest.raises(UserError, match="Memory 2 cannot be approved"):
        approve(revision=memories, reviewer=reviewer)

    model.reply = usual
    send_back_with_marks(seen=memories, reviewer=reviewer, unusable_too=True)
    reach(draft, Kind.QUESTIONS, reviewer)
    assert current(draft, Kind.MEMORIES).passages[0] == memories.passages[0] and statuses(draft)[4] == "approved"


def test_questions_need_the_story_and_keys_take_every_position(draft, reviewer, model):
    approve(revision=reach(draft, Kind.MEMORIES, reviewer).current_revision, reviewer=reviewer)
    first_tries = {"question": "What is your work?", "answer": draft.first_profile["occupation"]}
    usual = model.reply
    is_first_cloze = lambda prompt: "one to three words" in prompt and "Do not ask about age" not in prompt  # noqa: E731
    model.reply = lambda request: first_tries if is_first_cloze(prompt_of(request)) else usual(request)
    reach(draft, None, reviewer)
    content = content_of(draft)
    assert all(needs_story(question, content.profile) for question in content.questions)
    for kind, options in (("single", 4), ("multiple", 6)):
        keyed = Counter(place for each in content.questions if each.kind == kind for place in each.key)
        assert len(keyed) == options and max(keyed.values()) - min(keyed.values()) == 1
    assert floors(content.questions, content.profile).profile_or_longest < 50


def test_a_cloze_answer_with_no_word_in_it_cannot_be_approved(draft, reviewer, model):
    usual, junk = model.reply, {"question": "What inspired you?", "answer": "{"}
    model.reply = lambda request: junk if "one to three words" in prompt_of(request) else usual(request)
    revision = reach(draft, Kind.QUESTIONS, reviewer).current_revision
    assert len(revision.problems) == 10 and "no word or number" in revision.problems[0]["why"]
    with pytest.raises(UserError, match="Question 1 cannot be approved"):
        approve(revision=revision, reviewer=reviewer)


def test_length_does_not_give_the_answer_away():
    random, places = Random(1), Counter()
    for _ in range(600):
        right, *wrong = ["x" * length for length in random.sample(range(5, 40), 6)]
        places[sorted([right, *hide_length([right], wrong, random)], key=len).index(right)] += 1
    assert all(110 < places[place] < 190 for place in range(4))


def test_a_models_finding_counts_only_if_its_quotation_is_in_the_text(draft, biography, reviewer, model):
    revision = edit(biography, reviewer, 0, text="Like all nurses, she never complains.")
    real = {"kind": "bias", "quote": "like ALL nurses", "reason": "A stereotype."}
    usual = when(model, "check:\nLike all", {"findings": [real, {**real, "quote": "she hates men"}]})
    when(model, f"check:\n{revision.passages[1].text}", "Not JSON")
    start_model_checks(revision, by=reviewer)
    finish_jobs()
    material = Material(revision)
    assert [flag.quote for flags in flags_on(revision, material).values() for flag in flags] == ["Like all nurses"]
    progress = progress_of_checks(revision, material.profile)
    assert (progress.checked, progress.unanswered, progress.unverified) == (3, 1, 1)
    model.reply = usual
    assert start_model_checks(revision, by=reviewer).total == 1


def test_a_project_can_have_all_new_text_checked(project, researcher, draft, reviewer, model):
    set_policy(project=project, by=researcher, two_approvals=False, no_own_edits=False, model_checks=True)
    reach(draft, Kind.BIOGRAPHY, reviewer)
    assert Call.objects.filter(step="check").count() == 4
