import threading

import pytest
from django.db import IntegrityError, connection, transaction

from characters.workshop.drafts import set_aside
from characters.workshop.models import Review, Revision, Stage
from characters.workshop.provenance import provenance_of
from characters.workshop.reviews import OwnEdit, approve, restore, set_policy
from characters.workshop.sending_back import send_back
from characters.workshop.shapes import Kind
from characters.workshop.stages import StaleRevision
from simulacra_site.errors import UserError
from simulacra_site.jobs.models import Job
from tests.factories import finish_jobs
from tests.workshop.steps import content_of, current, edit, reach, stage_of, statuses, texts


def rules(project, by, **on):
    set_policy(project=project, by=by, **{"two_approvals": False, "no_own_edits": False, "model_checks": False, **on})


def test_approving_every_stage_seals_what_was_reviewed(draft, reviewer, colleague, biography):
    edit(biography, colleague, 0, text="She grew up inland.")
    reach(draft, None, reviewer)

    version = draft.character.versions.get()
    content = version.content
    assert version.status == "approved"
    assert content.biography.startswith("She grew up inland.\n\n")
    assert content.story.paragraphs == texts(draft, Kind.STORY) and len(content.story.paragraphs) == 6
    assert [chapter.first_paragraph for chapter in content.story.chapters] == [0]
    assert [memory.paragraphs for memory in content.memories] == [[0, 1], [2, 3], [4, 5]]
    assert len(content.questions) == 15 and all(question.paragraphs for question in content.questions)
    assert provenance_of(version)[2] == ("Biography", "fake-chat (a model); Colleague (by hand)", reviewer.name)
    assert provenance_of(version)[3].written_by == "fake-chat (a model); Colleague (by hand)"


def test_no_model_is_called_before_the_profile_is_approved(draft, reviewer):
    reach(draft, Kind.PROFILE, reviewer)
    assert not Job.objects.exists()
    assert statuses(draft) == ["approved", "review", "waiting", "waiting", "waiting", "waiting"]


def test_approval_is_refused_after_someone_else_edits(biography, reviewer, colleague):
    edit(biography, colleague, 0, text="She grew up inland.")
    with pytest.raises(StaleRevision, match="Colleague changed"):
        approve(revision=biography, reviewer=reviewer)


def test_the_same_approval_twice_starts_one_job(biography, reviewer):
    assert approve(revision=biography, reviewer=reviewer) == approve(revision=biography, reviewer=reviewer)
    assert Job.objects.filter(status="queued").count() == 1


def test_of_an_approval_and_an_edit_at_once_the_approval_never_covers_the_edit(
    transactional_db, draft, reviewer, colleague
):
    seen, together = current(draft, Kind.ATTRIBUTES), threading.Barrier(2)

    def act(action):
        together.wait()
        try:
            action(Revision.objects.get(pk=seen.pk))
        except StaleRevision:
            pass
        finally:
            connection.close()

    actions = [lambda r: approve(revision=r, reviewer=reviewer), lambda r: edit(r, colleague, "age", text="61")]
    threads = [threading.Thread(target=act, args=[action]) for action in actions]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert texts(draft, Kind.ATTRIBUTES)[0] == "61"
    assert statuses(draft)[0] == "review" and statuses(draft)[1] in ("waiting", "stale")


def test_the_database_holds_the_rules_of_approval(draft, biography, reviewer, colleague):
    newer, story = edit(biography, colleague, 0, text="Changed."), stage_of(draft, Kind.STORY)
    stages = Stage.objects.filter(draft=draft)
    forbidden = [
        lambda: Revision.objects.filter(pk=biography.pk).update(data=[]),
        lambda: Review.objects.all().update(note="rewritten"),
        lambda: Review.objects.create(revision=biography, reviewer=reviewer, verdict="approved"),
        lambda: Revision.objects.create(stage=story, number=1, based_on=newer, data=[], origin="edited"),
        lambda: stages.filter(kind=Kind.BIOGRAPHY).update(status="approved", approved_revision=newer),
        lambda: stages.filter(kind=Kind.BIOGRAPHY).update(status="approved"),
        lambda: stages.filter(kind=Kind.STORY).update(status="writing"),
    ]
    for attempt in forbidden:
        with pytest.raises(IntegrityError), transaction.atomic():
            attempt()


def test_changing_an_earlier_stage_makes_later_ones_stale_and_drops_their_writing(draft, biography, reviewer):
    approve(revision=biography, reviewer=reviewer)
    edit(current(draft, Kind.ATTRIBUTES), reviewer, "occupation", text="glassblower")
    finish_jobs()
    assert statuses(draft) == ["review", "stale", "stale", "waiting", "waiting", "waiting"]
    assert current(draft, Kind.STORY) is None


def test_an_edited_age_gets_a_birth_date_to_match(draft, reviewer):
    born = int(draft.first_profile["birth_date"][:4])
    edit(current(draft, Kind.ATTRIBUTES), reviewer, "age", text=str(draft.first_profile["age"] + 30))
    reach(draft, Kind.PROFILE, reviewer)
    name, birth_date, *_ = texts(draft, Kind.PROFILE)
    assert name == draft.first_profile["name"] and abs(born - 30 - int(birth_date[:4])) <= 1


def test_rejected_attributes_are_drawn_again_whole_or_singly(draft, reviewer):
    first = texts(draft, Kind.ATTRIBUTES)
    send_back(revision=current(draft, Kind.ATTRIBUTES), reviewer=reviewer, passages={"hobbies": ""})
    second = texts(draft, Kind.ATTRIBUTES)
    send_back(revision=current(draft, Kind.ATTRIBUTES), reviewer=reviewer)
    assert [old != new for old, new in zip(first, second, strict=True)].count(True) == 1
    assert len(set(second) - set(texts(draft, Kind.ATTRIBUTES))) > 3


def test_two_approvals_come_from_two_people(project, researcher, draft, reviewer, colleague):
    rules(project, researcher, two_approvals=True)
    seen = current(draft, Kind.ATTRIBUTES)
    approve(revision=seen, reviewer=reviewer)
    approve(revision=seen, reviewer=reviewer)
    assert statuses(draft)[0] == "review"
    approve(revision=seen, reviewer=colleague)
    assert statuses(draft)[0] == "approved"


def test_loosening_the_rule_lets_an_approved_stage_go_on(project, researcher, draft, reviewer):
    rules(project, researcher, two_approvals=True)
    approve(revision=current(draft, Kind.ATTRIBUTES), reviewer=reviewer)
    rules(project, researcher)
    assert statuses(draft)[:2] == ["approved", "review"]


def test_each_edit_needs_someone_elses_approval(project, researcher, draft, reviewer, colleague):
    rules(project, researcher, no_own_edits=True)
    mine = edit(current(draft, Kind.ATTRIBUTES), reviewer, "age", text="61")
    with pytest.raises(OwnEdit):
        approve(revision=mine, reviewer=reviewer)
    ours = edit(mine, colleague, "occupation", text="glassblower")
    approve(revision=ours, reviewer=reviewer)
    assert statuses(draft)[0] == "review"
    approve(revision=ours, reviewer=colleague)
    assert statuses(draft)[0] == "approved"


def test_returning_to_a_revision_adds_one(draft, biography, reviewer):
    edited = edit(biography, reviewer, 0, text="Changed.")
    with pytest.raises(StaleRevision):
        restore(revision=biography, by=reviewer, seen=biography)
    restored = restore(revision=biography, by=reviewer, seen=edited)
    assert (restored.number, restored.passages) == (3, biography.passages)


def test_a_story_can_be_ended_at_a_review(draft, reviewer):
    approve(revision=reach(draft, Kind.STORY, reviewer).current_revision, reviewer=reviewer, end_story=True)
    reach(draft, None, reviewer)
    assert len(content_of(draft).story.paragraphs) == 5 and content_of(draft).story.chapters


def test_a_character_set_aside_cannot_be_approved(draft, researcher, reviewer):
    set_aside(draft=draft, by=researcher, is_set_aside=True)
    with pytest.raises(UserError, match="set aside"):
        approve(revision=current(draft, Kind.ATTRIBUTES), reviewer=reviewer)
