import pytest

from characters.content import Question
from characters.workshop.amendments import add_attribute, add_experience, discard_amendment
from characters.workshop.provenance import provenance_of
from characters.workshop.reviews import restore
from characters.workshop.shapes import Kind
from simulacra_site.errors import UserError
from tests.factories import make_content, make_version
from tests.workshop.steps import content_of, current, edit, reach, statuses


@pytest.fixture
def imported(project, model):
    return make_version(project)


def test_an_experience_rebuilds_only_its_own_memory(draft, researcher, reviewer, model):
    reach(draft, None, reviewer)
    first, asked = draft.character.versions.get(), len(model.requests)
    add_experience(
        character=first.character.__class__.objects.get(), text="A fire.", after=2, as_typed=False, by=researcher
    )
    reach(draft, None, reviewer)

    old, new = first.content, content_of(draft)
    assert len(model.requests) - asked == 3 and "A fire." in model.prompts[asked]
    assert new.story.paragraphs[:2] + new.story.paragraphs[3:] == old.story.paragraphs
    assert [memory.paragraphs for memory in new.memories] == [[0, 1], [2], [3, 4], [5, 6]]
    assert [(each.text, each.options) for each in new.questions] == [
        (each.text, each.options) for each in old.questions
    ]
    assert list(draft.character.versions.order_by("number").values_list("number", "status")) == [
        (1, "approved"),
        (2, "approved"),
    ]


@pytest.mark.parametrize("kind", [Kind.BIOGRAPHY, Kind.MEMORIES, Kind.QUESTIONS])
def test_no_other_stage_can_be_changed_while_an_experience_is_being_written(imported, researcher, reviewer, kind):
    add_experience(character=imported.character, text="A fire.", after=1, as_typed=False, by=researcher)
    seen = current(imported.character, kind)

    with pytest.raises(UserError, match="A model is writing the life story"):
        edit(seen, reviewer, 0, text="Who?", summary="A day.")
    with pytest.raises(UserError, match="A model is writing the life story"):
        restore(revision=seen, by=reviewer, seen=seen)
    assert seen.stage.marks.get().typed


def test_a_new_hobby_reaches_biography_story_memories_and_the_question_it_spoils(imported, researcher, reviewer):
    character = imported.character
    add_attribute(character=character, name="hobbies", value="pottery", by=researcher)
    assert statuses(character) == ["review", *["stale"] * 5]
    reach(character, None, reviewer)

    old, new = imported.content, content_of(character)
    assert new.profile == old.profile.model_copy(update={"hobbies": [*old.profile.hobbies, "pottery"]})
    assert new.biography == f"{old.biography}\n\n{new.story.paragraphs[-1]}"
    assert (new.story.paragraphs[:-1], new.memories[:-1]) == (old.story.paragraphs, old.memories)
    assert new.questions[:2] == old.questions[:2] and "pottery" not in new.questions[2].options


def test_a_new_occupation_rewrites_the_paragraphs_that_mention_the_old(imported, researcher, reviewer):
    add_attribute(character=imported.character, name="occupation", value="glassblower", by=researcher)
    reach(imported.character, None, reviewer)
    first, second = content_of(imported.character).biography.split("\n\n")
    assert "ferry" not in first and second == "She lives alone above the chandlery."


def test_a_new_name_needs_no_model(draft, reviewer, model, biography):
    given = draft.first_profile["name"].split()[0]
    edit(biography, reviewer, 0, text=f"{given} was born by the sea.")
    reach(draft, None, reviewer)
    asked = len(model.requests)
    edit(current(draft, Kind.PROFILE), reviewer, "name", text="Quill Other")
    reach(draft, None, reviewer)
    assert content_of(draft).story.paragraphs[0].startswith("Quill was born") and len(model.requests) == asked


def test_an_edit_of_the_biography_reaches_the_story_and_one_memory(draft, reviewer):
    reach(draft, None, reviewer)
    old = content_of(draft)
    untouched = next(text for text in old.biography.split("\n\n") if text in old.story.paragraphs)
    edit(current(draft, Kind.BIOGRAPHY), reviewer, old.biography.split("\n\n").index(untouched), text="Told anew.")
    reach(draft, None, reviewer)
    new = content_of(draft)
    assert new.story.paragraphs == [text.replace(untouched, "Told anew.") for text in old.story.paragraphs]
    assert sum(memory not in old.memories for memory in new.memories) == 1


def test_an_amended_import_stays_imported_with_its_oddities_unmended(project, model, researcher, reviewer):
    twice = Question(kind="single", text="Which?", options=["a", "b", "a", "c"], key=[2])
    version = make_version(project, questions=[twice, *make_content().questions])
    add_experience(character=version.character, text="A fire.", after=4, as_typed=True, by=researcher)
    reach(version.character, None, reviewer)
    amended = version.character.versions.get(number=2)
    assert amended.status == "imported" and amended.content.questions == version.content.questions
    approvals = [line.approved_by for line in provenance_of(amended)]
    assert approvals[2:4] == ["Nobody here", f"Nobody here; amendments approved by {reviewer}"]


def test_one_amendment_at_a_time_and_it_can_be_discarded(imported, researcher, reviewer):
    character = imported.character
    add_attribute(character=character, name="hobbies", value="pottery", by=researcher)
    with pytest.raises(UserError, match="being amended already"):
        add_attribute(character=character, name="hobbies", value="golf", by=researcher)
    discard_amendment(character=character, by=researcher)
    add_attribute(character=character, name="traits", value="I hum.", by=researcher)
    reach(character, None, reviewer)
    profile = content_of(character).profile
    assert "pottery" not in profile.hobbies and profile.traits[-1] == "I hum."
