import pytest
from hypothesis import given
from hypothesis import strategies as st

from characters.workshop.decisions import approve_with_marks, send_back_with_marks
from characters.workshop.diffs import compare, shorten
from characters.workshop.drafts import enter_character, set_rounds
from characters.workshop.marks import marks_of, save_marks
from characters.workshop.reviews import approve
from characters.workshop.shapes import Kind
from characters.workshop.sheet import baseline_for, lay_out
from characters.workshop.writing.critique import start_model_checks
from simulacra_site.errors import UserError
from tests.factories import finish_jobs, make_content
from tests.workshop.steps import current, edit, mark, reach, stage_of, statuses, texts


def sheet_for(draft, kind, user):
    stage = stage_of(draft, kind)
    baseline = baseline_for(stage, user)
    return lay_out(stage.current_revision, baseline, marks_of(stage, user), everything=baseline is None)


def test_line_breaks_are_kept_and_crlf_is_no_change(draft, biography, reviewer):
    edited = edit(biography, reviewer, 0, text="One line,\r\nand another.\r\n\r\nA new paragraph.")
    assert texts(draft, Kind.BIOGRAPHY)[:2] == ["One line,\nand another.", "A new paragraph."]
    assert edit(edited, reviewer, 0, text="One line,\r\nand another.\r\n") == edited


def test_edits_to_different_paragraphs_are_merged(draft, biography, reviewer, colleague):
    mark(biography, reviewer, 0, "edit", text="Mine.")
    edit(biography, colleague, 1, text="Theirs.")
    save_marks(stage=biography.stage, user=reviewer)
    assert texts(draft, Kind.BIOGRAPHY)[:2] == ["Mine.", "Theirs."]


@pytest.mark.parametrize("theirs", ["Theirs.", ""])
def test_edits_to_one_paragraph_clash_until_the_reviewer_chooses(draft, biography, reviewer, colleague, theirs):
    key = biography.passages[1].id
    mark(biography, reviewer, key, "edit", text="Mine.")
    newer = edit(biography, colleague, key, text=theirs)
    mark(newer, reviewer, key, "", text="Mine.")
    with pytest.raises(UserError, match="changed while"):
        save_marks(stage=biography.stage, user=reviewer)
    row = sheet_for(draft, Kind.BIOGRAPHY, reviewer).rows[1]
    assert (row.has_clash, row.cells[0].now, row.cells[0].typed) == (True, theirs, "Mine.")

    edit(newer, reviewer, key, text="Mine.")
    assert texts(draft, Kind.BIOGRAPHY)[1] == "Mine." and len(texts(draft, Kind.BIOGRAPHY)) == 4


def test_a_form_that_arrives_twice_makes_one_revision(draft, biography, reviewer):
    for _ in range(2):
        mark(biography, reviewer, "new", "", text="An added paragraph.")
        mark(biography, reviewer, 1, "reject", comment="Too long.")
        edit(biography, reviewer, 0, text="First.\n\nSecond.")
    assert current(draft, Kind.BIOGRAPHY).number == 2 and biography.comments.count() == 1
    assert len(texts(draft, Kind.BIOGRAPHY)) == 5


def test_a_bad_edit_is_refused_and_kept(draft, reviewer):
    with pytest.raises(UserError, match="whole number"):
        edit(current(draft, Kind.ATTRIBUTES), reviewer, "age", text="forty")
    row = sheet_for(draft, Kind.ATTRIBUTES, reviewer).rows[0]
    assert row.cells[0].typed == "forty" and "whole number" in row.fault


@pytest.mark.parametrize("ranking", ["", "Se Ti Fi Ni Te Si Ne Fe"])
def test_traits_of_ones_own_need_no_ranking_and_outlast_a_first_one(project, researcher, reviewer, model, ranking):
    profile = make_content().profile.model_copy(update={"ranking": None, "traits": ["I hum while I work."]})
    draft = enter_character(project=project, by=researcher, profile=profile)
    edit(reach(draft, Kind.PROFILE, reviewer).current_revision, reviewer, "ranking", text=ranking)

    approve(revision=current(draft, Kind.PROFILE), reviewer=reviewer)

    assert texts(draft, Kind.PROFILE)[2:] == [ranking, "I hum while I work."]


def test_a_new_ranking_brings_new_traits_which_must_be_read(draft, reviewer):
    seen = reach(draft, Kind.PROFILE, reviewer).current_revision
    mark(seen, reviewer, "ranking", "edit", text=" ".join(reversed(draft.first_profile["ranking"])))
    with pytest.raises(UserError, match="new traits"):
        approve_with_marks(seen=seen, reviewer=reviewer)
    assert not set(texts(draft, Kind.PROFILE)[3].split("\n")) & set(draft.first_profile["traits"])


def test_a_reviewer_sees_what_changed_since_their_own_last_approval(draft, reviewer, colleague):
    approve(revision=reach(draft, Kind.STORY, reviewer).current_revision, reviewer=colleague)
    finish_jobs()

    def words_added(user):
        spans = [span for row in sheet_for(draft, Kind.STORY, user).rows for span in row.cells[1].spans]
        rows = sheet_for(draft, Kind.STORY, user).rows
        new = [row.cells[1].now for row in rows if row.change == "added"]
        return sum(len(text.split()) for text in [*new, *(span.text for span in spans if span.status == "added")])

    assert (words_added(colleague), words_added(reviewer)) == (35, 70)
    assert sheet_for(draft, Kind.STORY, colleague).skipped >= 3


def test_rejecting_changed_paragraphs_brings_back_what_was_approved(draft, reviewer):
    seen = reach(draft, Kind.STORY, reviewer).current_revision
    for row in sheet_for(draft, Kind.STORY, reviewer).rows:
        mark(seen, reviewer, row.id, "reject")
    save_marks(stage=seen.stage, user=reviewer)
    assert texts(draft, Kind.STORY) == texts(draft, Kind.BIOGRAPHY)


def test_a_paragraph_sent_back_is_rewritten_alone_by_its_instruction(draft, biography, reviewer, model):
    before, calls = texts(draft, Kind.BIOGRAPHY), len(model.requests)
    mark(biography, reviewer, 2, "redo", instruction="Give her a sister called {{ x }} $name.")
    with pytest.raises(UserError, match="marked a passage"):
        approve_with_marks(seen=biography, reviewer=reviewer)
    send_back_with_marks(seen=biography, reviewer=reviewer)
    finish_jobs()
    [prompt] = model.prompts[calls:]
    assert "Give her a sister called {{ x }} $name." in prompt
    assert [old == new for old, new in zip(before, texts(draft, Kind.BIOGRAPHY), strict=True)] == [1, 1, 0, 1]
    assert statuses(draft)[2] == "review"


def test_flags_sit_on_their_words(draft, biography, reviewer):
    edit(biography, reviewer, 1, text="Here is the expanded paragraph:")
    [row] = sheet_for(draft, Kind.BIOGRAPHY, reviewer).flagged
    assert row.label == "Paragraph 2"
    assert "expanded paragraph" in "".join(span.text for span in row.cells[0].spans if span.is_flagged)


words = st.lists(st.sampled_from(["a", "b", "cat", "dog.", "é"]), max_size=60).map(" ".join)


@given(words, words)
def test_a_diff_holds_both_texts_and_shortening_hides_nothing_added(old, new):
    runs = compare(old, new)
    assert " ".join(run.text for run in runs if run.status != "added").split() == old.split()
    assert "".join(run.text for run in runs if run.status != "removed") == new
    assert [run for run in shorten(runs) if run.status == "added"] == [run for run in runs if run.status == "added"]


def test_a_finding_on_an_approved_paragraph_is_shown_until_the_next_approval(draft, reviewer, model):
    set_rounds(draft=draft, rounds=3, review_every=1)
    approve(revision=reach(draft, Kind.STORY, reviewer).current_revision, reviewer=reviewer)
    finish_jobs()
    seen, usual = current(draft, Kind.STORY), model.reply
    shown = {row.id for row in sheet_for(draft, Kind.STORY, reviewer).rows}
    old = next(each for each in seen.passages if each.id not in shown)
    model.reply = lambda request: {"findings": [{"kind": "harm", "quote": old.text, "reason": "Unkind."}]}
    start_model_checks(seen, by=reviewer)
    finish_jobs()
    assert [row.id for row in sheet_for(draft, Kind.STORY, reviewer).flagged] == [old.id]

    model.reply = usual
    approve(revision=seen, reviewer=reviewer)
    finish_jobs()
    assert sheet_for(draft, Kind.STORY, reviewer).flagged == []


def test_an_edit_made_after_going_back_to_an_approved_page_is_not_reported_as_approved(biography, reviewer):
    approve_with_marks(seen=biography, reviewer=reviewer)
    approve_with_marks(seen=biography, reviewer=reviewer)
    mark(biography, reviewer, 0, "edit", text="An afterthought.")
    with pytest.raises(UserError, match="approved meanwhile"):
        approve_with_marks(seen=biography, reviewer=reviewer)
