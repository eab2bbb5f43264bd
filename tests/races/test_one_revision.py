from functools import partial

import pytest

from characters.workshop.decisions import approve_with_marks, send_back_with_marks
from characters.workshop.drafts import draw_character
from characters.workshop.marks import marks_of
from characters.workshop.models import Review, Revision
from characters.workshop.reviews import set_policy
from characters.workshop.shapes import Kind
from simulacra_site.errors import UserError
from simulacra_site.jobs.models import Job
from tests.factories import make_user
from tests.races.crowds import accepted, at_once
from tests.workshop.steps import Author, current, edit, reach, stage_of, texts


@pytest.fixture
def reviewers(transactional_db, project):
    return [make_user(project, "reviewer") for _ in range(8)]


@pytest.fixture
def draft(project, researcher, reviewers, fake_model):
    """Its biography, of four paragraphs, awaits review."""
    fake_model.reply = Author()
    draft = draw_character(project=project, by=researcher, seed=7, rounds=1, review_every=1)
    reach(draft, Kind.BIOGRAPHY, reviewers[0])
    return draft


def deciding(decide, draft, reviewer):
    return partial(decide, seen=current(draft, Kind.BIOGRAPHY), reviewer=reviewer)


def verdicts(draft):
    return list(
        Review.objects.filter(revision__stage=stage_of(draft, Kind.BIOGRAPHY)).values_list("verdict", flat=True)
    )


def test_of_many_verdicts_one_stands_and_starts_one_job(draft, reviewers):
    decisions = [approve_with_marks, send_back_with_marks] * 4

    outcomes = at_once(*(deciding(decide, draft, who) for decide, who in zip(decisions, reviewers, strict=True)))

    [verdict], [job] = verdicts(draft), Job.objects.filter(status="queued")
    assert len(accepted(outcomes)) == 1
    assert stage_of(draft, Kind.STORY if verdict == "approved" else Kind.BIOGRAPHY).job == job


def test_two_approvals_are_two_people_however_often_each_clicks(draft, reviewers, project, researcher):
    set_policy(project=project, by=researcher, two_approvals=True, no_own_edits=False, model_checks=False)

    at_once(*(deciding(approve_with_marks, draft, reviewers[0]) for _ in range(6)))
    assert (verdicts(draft), stage_of(draft, Kind.BIOGRAPHY).status) == (["approved"], "review")

    at_once(*(deciding(approve_with_marks, draft, reviewer) for reviewer in reviewers))
    assert (verdicts(draft), stage_of(draft, Kind.BIOGRAPHY).status) == (["approved"] * 2, "approved")
    assert Job.objects.filter(status="queued").count() == 1


def test_each_paragraph_takes_one_edit_and_the_others_are_kept_for_their_authors(draft, reviewers):
    edits = [(who, number % 4, f"As {who} has it.") for number, who in enumerate(reviewers)]

    outcomes = at_once(
        *(partial(edit, current(draft, Kind.BIOGRAPHY), who, place, text=text) for who, place, text in edits)
    )

    stage = stage_of(draft, Kind.BIOGRAPHY)
    assert len(accepted(outcomes)) == 4
    assert list(Revision.objects.filter(stage=stage).values_list("number", flat=True)) == [1, 2, 3, 4, 5]
    for (who, place, text), outcome in zip(edits, outcomes, strict=True):
        if isinstance(outcome, UserError):
            assert [mark.typed for mark in marks_of(stage, who).values()] == [{"text": text}]
        else:
            assert texts(draft, Kind.BIOGRAPHY)[place] == text


def test_no_approval_covers_an_edit_made_at_the_same_moment(draft, reviewers):
    seen = current(draft, Kind.BIOGRAPHY)
    approvals = [deciding(approve_with_marks, draft, who) for who in reviewers[4:]]
    edits = [
        partial(edit, current(draft, Kind.BIOGRAPHY), who, place, text=f"Edit {place}.")
        for place, who in enumerate(reviewers[:4])
    ]

    at_once(*(act for pair in zip(approvals, edits, strict=True) for act in pair))

    stage = stage_of(draft, Kind.BIOGRAPHY)
    assert texts(draft, Kind.BIOGRAPHY) == [f"Edit {place}." for place in range(4)]
    assert (stage.status, stage.approved_revision) in (("review", None), ("review", seen))
    assert not Review.objects.filter(revision__stage=stage).exclude(revision=seen).exists()
    assert (stage_of(draft, Kind.STORY).status, Job.objects.filter(status="queued").count()) == ("waiting", 0)
