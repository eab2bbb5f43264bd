from functools import partial

import pytest

from judging.models import Attempt, Correction, Judge, Seat, Study, Task
from judging.panels import fill_seats, replace_judge
from judging.pool import add_judge
from judging.qualification import take_test
from judging.readiness import ready_task_ids
from judging.recruiting import claim_place
from judging.seats import ATTEMPTS, remove_judge
from judging.studies import close_study
from judging.tasks import find_task, next_task, submit
from simulacra_site.errors import UserError
from tests.judging.building import judge_named, make_run, make_study, work
from tests.races.crowds import accepted, at_once


@pytest.fixture
def study(transactional_db, researcher):
    return make_study(make_run(researcher, characters=1))


@pytest.fixture
def scorer(study):
    """An observer whose scoring has begun."""
    for judge in study.judges.all():
        work(judge, only=["describe", "react"])
    return judge_named(study, "O1")


def newcomers(study, count):
    return [add_judge(study=study, by=study.created_by, name=f"New {number}") for number in range(count)]


def scoring(judge):
    tasks = [find_task(judge, each) for each in ready_task_ids(judge)]
    return tasks, [partial(submit, task=task, score=3) for task in tasks]


def test_an_empty_seat_goes_to_one_of_those_who_are_offered_it(study, researcher):
    leaver = judge_named(study, "O1")
    [freed] = remove_judge(judge=leaver, reason="Ill.", by=researcher)
    offered = newcomers(study, 8)

    filled = at_once(*(partial(fill_seats, study=study, by=researcher, judge=each) for each in offered))

    seat = Seat.objects.get(pk=freed)
    assert sorted(filled) == [0] * 7 + [1]
    assert seat.judge == offered[filled.index(1)]
    assert set(seat.tasks.filter(set_aside=False).values_list("judge", flat=True)) == {seat.judge_id}
    assert seat.tasks.filter(set_aside=False).count() == leaver.tasks.count()


def test_a_judge_replaced_while_scoring_leaves_no_score_that_counts_and_loses_none(study, scorer, researcher):
    tasks, scores = scoring(scorer)
    seat = scorer.seats.get()
    # One is left undone, so that the seat is unfinished whoever comes first.
    replacing = [
        partial(replace_judge, judge=judge_named(study, "O1"), successor=each, reason="Ill.", by=researcher)
        for each in newcomers(study, 3)
    ]

    outcomes = at_once(*scores[1:4], *replacing, *scores[4:])

    seat.refresh_from_db()
    counted = seat.tasks.filter(kind="similarity", set_aside=False)
    assert sorted(outcomes[3:6]) == [0, 0, 1]
    assert set(counted.values_list("judge", "score")) == {(seat.judge_id, None)}
    assert counted.count() == len(tasks)
    assert scorer.tasks.filter(score=3).count() == len(accepted(outcomes)) - 3


def test_scores_sent_as_the_study_closes_are_stored_or_refused(study, scorer, researcher):
    tasks, scores = scoring(scorer)

    outcomes = at_once(*scores, partial(close_study, study=study, by=researcher))

    stored = dict(scorer.tasks.values_list("pk", "score"))
    assert [stored[task.pk] for task in tasks] == [None if isinstance(each, UserError) else 3 for each in outcomes[:-1]]
    assert Study.objects.get().status == "closed"


def test_one_task_scored_in_many_tabs_keeps_one_score_and_the_history_of_the_rest(scorer):
    at_once(*(partial(submit, task=next_task(scorer), score=score) for score in (1, 2, 3, 4, 5)))

    [kept] = Task.objects.exclude(score=None).values_list("score", flat=True)
    assert sorted([kept, *Correction.objects.values_list("score", flat=True)]) == [1, 2, 3, 4, 5]


def test_guesses_from_many_tabs_get_no_more_attempts_than_one(study):
    seats = judge_named(study, "R1").seats
    seats.update(qualified_at=None)

    outcomes = at_once(*(partial(take_test, seat=seats.get(), answers=[f"guess {number}"]) for number in range(8)))

    assert len(accepted(outcomes)) == Attempt.objects.count() == ATTEMPTS
    assert (seats.get().attempts_left, seats.get().qualified_at) == (0, None)


def test_a_crowd_at_the_recruiting_link_fills_each_place_once(study):
    study.judges.update(is_recruited=True)
    crowd = [f"person-{number}" for number in range(6)] * 2

    outcomes = at_once(*(partial(claim_place, study=study, participant_id=each) for each in crowd))

    admitted = {(name, judge.pk) for name, judge in zip(crowd, outcomes, strict=True) if isinstance(judge, Judge)}
    assert admitted == set(study.judges.values_list("participant_id", "pk"))
    assert len(accepted(outcomes)) == 2 * len(dict(admitted)) == 8
