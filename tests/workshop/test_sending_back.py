"""Sending back loses no one's work, and pays for nothing that was not asked for."""

import pytest

from characters.workshop.amendments import add_experience
from characters.workshop.decisions import send_back_with_marks
from characters.workshop.models import Stage
from characters.workshop.reviews import approve, restore, take_over
from characters.workshop.sending_back import send_back
from characters.workshop.shapes import Kind
from characters.workshop.writing.critique import start_model_checks
from simulacra_site.errors import UserError
from tests.factories import finish_jobs, make_version
from tests.fake_model import completion
from tests.workshop.steps import current, edit, mark, reach, stage_of, texts

REFUSAL = completion(None, refusal="No.")


def test_a_biography_sent_back_keeps_what_was_edited_or_accepted(draft, biography, reviewer, model):
    before, asked = texts(draft, Kind.BIOGRAPHY), len(model.requests)
    mark(biography, reviewer, 0, "edit", text="My own words.")
    mark(biography, reviewer, 1, "accept")
    send_back_with_marks(seen=biography, reviewer=reviewer)
    finish_jobs()
    after = texts(draft, Kind.BIOGRAPHY)
    assert after[:2] == ["My own words.", before[1]] and not set(after[2:]) & set(before)
    assert len(model.requests) == asked + 2


def test_drawing_again_keeps_what_was_edited_or_accepted(draft, reviewer):
    seen, before = current(draft, Kind.ATTRIBUTES), texts(draft, Kind.ATTRIBUTES)
    mark(seen, reviewer, "occupation", "edit", text="bell founder")
    mark(seen, reviewer, "hobbies", "accept")
    send_back_with_marks(seen=seen, reviewer=reviewer)
    after = texts(draft, Kind.ATTRIBUTES)
    assert after[2:4] == ["bell founder", before[3]] and after[6] != before[6]


def test_a_stage_accepted_throughout_is_not_sent_back(draft, biography, reviewer):
    for place in range(4):
        mark(biography, reviewer, place, "accept")
    with pytest.raises(UserError, match="Choose “Send back”"):
        send_back_with_marks(seen=biography, reviewer=reviewer)
    assert not biography.reviews.exists()


def test_edits_and_removals_outlast_rounds_sent_back_twice(draft, reviewer):
    first = seen = reach(draft, Kind.STORY, reviewer).current_revision
    kept, *removed = current(draft, Kind.BIOGRAPHY).passages
    for passage in [each for each in seen.passages if each.id != kept.id]:
        mark(seen, reviewer, passage.id, "edit", text="")
    seen = edit(seen, reviewer, kept.id, text="My own words.")
    for _ in range(2):
        send_back(revision=seen, reviewer=reviewer)
        finish_jobs()
        seen = current(draft, Kind.STORY)
        assert seen.passages[0].text.startswith("My own words. ") and len(seen.passages) == 2

    send_back(revision=restore(revision=first, by=reviewer, seen=seen), reviewer=reviewer)
    finish_jobs()
    story = " ".join(texts(draft, Kind.STORY))
    assert "My own words." not in story and all(each.text in story for each in removed)


def test_trying_again_asks_for_nothing_once_the_unusable_is_written_by_hand(draft, reviewer, model):
    approve(revision=reach(draft, Kind.STORY, reviewer).current_revision, reviewer=reviewer)
    finish_jobs()
    approve(revision=current(draft, Kind.STORY), reviewer=reviewer)
    model.script = [REFUSAL]
    finish_jobs()
    seen, asked = current(draft, Kind.MEMORIES), len(model.requests)
    [blank] = [each for each in seen.passages if each.problem]
    mark(seen, reviewer, blank.id, "edit", **dict.fromkeys(blank.fields, "Mine."))
    send_back_with_marks(seen=seen, reviewer=reviewer, unusable_too=True)
    finish_jobs()
    assert len(model.requests) == asked and "Mine." in str(current(draft, Kind.MEMORIES).data)


def test_trying_again_still_tells_the_added_experience(project, researcher, reviewer, model):
    character = make_version(project).character
    add_experience(character=character, text="She met a seal.", after=1, as_typed=False, by=researcher)
    model.script = [REFUSAL]
    finish_jobs()
    send_back_with_marks(seen=current(character, Kind.STORY), reviewer=reviewer, unusable_too=True)
    finish_jobs()
    assert ["She met a seal." in prompt for prompt in model.prompts] == [True, True]


def test_trying_an_unwritten_biography_again_asks_for_all_of_it(draft, reviewer):
    approve(revision=reach(draft, Kind.PROFILE, reviewer).current_revision, reviewer=reviewer)
    seen = take_over(stage=stage_of(draft, Kind.BIOGRAPHY), by=reviewer)
    send_back_with_marks(seen=seen, reviewer=reviewer, unusable_too=True)
    finish_jobs()
    assert len(texts(draft, Kind.BIOGRAPHY)) == 4


@pytest.mark.parametrize(("kind", "field"), [(Kind.MEMORIES, "content"), (Kind.QUESTIONS, "text")])
def test_the_model_sees_what_an_instruction_is_about(draft, reviewer, model, kind, field):
    seen = reach(draft, kind, reviewer).current_revision
    send_back(revision=seen, reviewer=reviewer, passages={seen.passages[0].id: "Make it shorter."})
    finish_jobs()
    assert seen.passages[0].fields[field] in model.prompts[-1] and "Make it shorter." in model.prompts[-1]


@pytest.mark.parametrize("decide", [approve, send_back])
def test_checks_that_nobody_will_read_are_stopped(
    draft, biography, reviewer, django_capture_on_commit_callbacks, decide
):
    job = start_model_checks(biography, by=reviewer)
    with django_capture_on_commit_callbacks(execute=True):
        decide(revision=biography, reviewer=reviewer)
    job.refresh_from_db()
    assert job.status == "cancelled" and Stage.objects.filter(status="writing").count() == 1
