import re
from datetime import timedelta

import pytest
from django.conf import settings
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone
from django.utils.html import escape

from judging.models import WRITING, Attempt, Flag, Task
from judging.opening import open_study
from judging.panels import conflicts_of, draw_panels
from judging.pool import link_path, renew_link
from judging.qualification import allow_more_attempts
from judging.readiness import ready_task_ids
from judging.recruiting import recruiting_path, set_up_recruiting
from judging.seats import remove_judge
from judging.studies import close_study, create_study
from judging.tasks import next_task
from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Link
from simulacra_site.accounts.roles import grant
from tests.judging.building import brief, client_of, finish, judge_named, make_run, make_study, work


def scoring_task(study, name="O1"):
    for judge in study.judges.all():
        work(judge, only=WRITING)
    return next_task(judge_named(study, name))


def where(client, judge):
    return client.get(judge.get_absolute_url()).url.removeprefix(judge.get_absolute_url())


def test_consent_guidelines_and_practice_come_before_any_task(run):
    judge = judge_named(make_study(run, briefed=False), "O1")
    client, home, task = client_of(judge), judge.get_absolute_url(), next_task(judge).get_absolute_url()

    assert client.get(task, follow=True).request["PATH_INFO"] == f"{home}consent/"
    assert client.post(task, {"text": "One.\nTwo."}).status_code == 409
    client.post(f"{home}consent/", {"agree": ""})
    assert "Tick the box" in client.post(f"{home}guidelines/", {"other": ""}).text
    client.post(f"{home}guidelines/", {"understood": "on"})
    assert "Not quite" in client.post(f"{home}practice/", {"score": 1}).text
    assert where(client, judge) == "practice/"
    assert "Yes." in client.post(f"{home}practice/", {"score": 4}).text
    assert home + where(client, judge) == task


def test_opening_a_link_changes_nothing_and_its_cookie_is_for_that_judge_alone(study, client):
    judge = judge_named(study, "O1")

    assert "judge" not in client.get(link_path(judge)).cookies
    cookies = client.post(link_path(judge)).cookies

    assert list(cookies) == ["judge"]
    assert (cookies["judge"]["path"], cookies["judge"]["httponly"]) == (judge.get_absolute_url(), True)


def test_a_colleagues_rating_and_the_researchers_pages_are_not_found(study):
    task = scoring_task(study, "O2")
    judge = judge_named(study, "O1")
    client = client_of(judge)
    client.force_login(judge.user)
    own_prefix = f"{judge.get_absolute_url()}tasks/{task.pk}/"

    for address in (task.get_absolute_url(), own_prefix, f"{own_prefix}draft/"):
        assert client.post(address, {"score": 1}).status_code == 404
    reports = [f"{study.get_absolute_url()}report/{rest}" for rest in ("", "files/ratings.csv", "files/ratings.xlsx")]
    folder = reverse("transfer:folder", args=[study.project_id, "study", study.pk])
    for address in (task.get_absolute_url(), own_prefix, *reports, folder):
        assert client.get(address).status_code == 404
    assert client.post(link_path(judge).replace(str(judge.pk), str(task.judge_id))).status_code == 400


@pytest.mark.parametrize("change", ["renewed", "expired", "removed", "deactivated"])
def test_access_ends_with_the_link_or_the_seat(study, researcher, change):
    judge = judge_named(study, "O1")
    client, link = client_of(judge), link_path(judge)

    if change == "renewed":
        renew_link(judge=judge, by=researcher)
    elif change == "expired":
        Link.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    elif change == "removed":
        remove_judge(judge=judge, reason="Ill", by=researcher)
    else:
        judge.user.is_active = False
        judge.user.save()

    assert client.get(judge.get_absolute_url()).status_code == 404
    assert client.post(link).status_code == 400


def test_a_judge_who_is_signed_in_needs_no_link_and_a_researcher_cannot_get_in(study, staff):
    judge, own = judge_named(study, "O1"), Client()
    own.force_login(judge.user)

    assert own.get(judge.get_absolute_url(), follow=True).status_code == 200
    assert staff.get(judge.get_absolute_url()).status_code == 404


@pytest.mark.parametrize("score", ["99", "", "0", "-1", "2.5", "²", "9" * 5000])
def test_a_bad_score_is_refused_and_the_typed_text_kept(study, score):
    task = scoring_task(study)
    client = client_of(task.judge)

    response = client.post(task.get_absolute_url(), {"score": score, "text": "Hard to <say>"})

    assert response.status_code == 400
    assert "from 1 to 5" in response.text
    assert "Hard to &lt;say&gt;" in response.text
    assert "Hard to &lt;say&gt;" in client.get(task.get_absolute_url()).text
    assert not Task.objects.exclude(score=None).exists()


def test_awkward_text_is_stored_as_typed_and_shown_as_text(researcher):
    study = make_study(make_run(researcher, characters=1, scenarios=1))
    task = next_task(judge_named(study, "R1"))
    typed = '=SUM(A1), "so" I {{ say }} <script>x</script>\r\n\r\nand then\x00 😀'

    client_of(task.judge).post(task.get_absolute_url(), {"text": typed})

    task.refresh_from_db()
    assert task.text == typed.replace("\r\n", "\n").replace("\x00", "")
    observer = judge_named(study, "O1")
    work(observer, only=WRITING)
    assert escape(task.text) in client_of(observer).get(observer.get_absolute_url(), follow=True).text


def test_a_draft_is_there_on_another_device(study):
    task = next_task(judge_named(study, "O1"))

    assert client_of(task.judge).post(f"{task.get_absolute_url()}draft/", {"text": "Half a th"}).status_code == 204

    assert "Half a th</textarea>" in client_of(task.judge).get(task.get_absolute_url()).text


def test_text_sent_after_closing_is_handed_back(study, researcher):
    task = next_task(judge_named(study, "O1"))
    client = client_of(task.judge)
    close_study(study=study, by=researcher)

    response = client.post(task.get_absolute_url(), {"text": "Kind.\nShy."})

    assert (response.status_code, "Kind.\nShy." in response.text) == (409, True)


def test_a_judge_can_flag_an_item_and_then_decline_it(study):
    task = scoring_task(study)
    client = client_of(task.judge)

    client.post(task.get_absolute_url(), {"action": "flag", "note": "It is in French."})
    assert (Flag.objects.get().note, next_task(task.judge)) == ("It is in French.", task)
    client.post(task.get_absolute_url(), {"action": "decline", "score": 3})

    task.refresh_from_db()
    assert (task.declined, task.score) == (True, None)


def test_no_note_on_an_item_is_lost_and_the_board_shows_why_one_was_declined(study, staff):
    task = scoring_task(study)
    client = client_of(task.judge)

    for action, note in (("flag", "It is in French."), *[("flag", "It is cut off.")] * 2, ("decline", "I give up.")):
        client.post(task.get_absolute_url(), {"action": action, "note": note})

    assert "It is in French.\n\nIt is cut off.\n\nI give up." in staff.get(study.get_absolute_url()).text


def test_whoever_was_only_waiting_when_the_study_closed_gets_the_code(study, researcher):
    set_up_recruiting(study=study, places=0, completion_code="C0DE42", by=researcher)
    waiting, slow = judge_named(study, "O1"), judge_named(study, "O2")
    work(waiting)
    work(slow, most=1)
    close_study(study=study, by=researcher)

    assert ["C0DE42" in client_of(each).get(each.get_absolute_url()).text for each in (waiting, slow)] == [True, False]


def test_the_time_on_a_task_is_recorded(study):
    task = scoring_task(study)
    client = client_of(task.judge)

    shown = client.get(task.get_absolute_url()).context["shown"]
    client.post(task.get_absolute_url(), {"score": 2, "shown": shown})

    task.refresh_from_db()
    assert task.seconds is not None
    assert client.get(f"{task.judge.get_absolute_url()}tasks/previous/").url == task.get_absolute_url()


def test_the_script_gets_the_next_task_in_the_same_reply_with_a_clock_and_draft_of_its_own(study):
    first = scoring_task(study)
    client, prefer = client_of(first.judge), {"Prefer": "return=representation"}
    second = first.judge.tasks.get(pk=ready_task_ids(first.judge)[1]).get_absolute_url()
    client.post(f"{second}draft/", {"text": "Begun earlier"})
    form = {"score": 2, "text": "On the first", "shown": client.get(first.get_absolute_url()).context["shown"]}

    reply, again = (client.post(first.get_absolute_url(), form, headers=prefer) for _ in range(2))

    assert reply["Content-Location"] == again["Content-Location"] == second
    assert f'data-draft="{second}draft/"' in reply.text
    assert (reply.context["text"], reply.context["score"]) == ("Begun earlier", "None")
    client.post(second, {"score": 4, "shown": reply.context["shown"]}, headers=prefer)
    assert sorted(Task.objects.exclude(seconds=None).values_list("score", flat=True)) == [2, 4]


def test_a_reader_must_pass_the_questions_that_need_the_story(researcher):
    study = make_study(make_run(researcher, characters=1))
    reader = judge_named(study, "R1")
    reader.seats.update(qualified_at=None)
    client, task = client_of(reader), next_task(reader).get_absolute_url()
    test = client.post(task, {"text": "I would go and have a look."}).url

    page = client.get(test).text
    assert ("first wage buy" in page, "How old are you" in page, "capsized" in page) == (True, False, True)
    for wrong in ("a bicycle", "a bicycle", "a telescope", "a winter coat"):
        assert "You scored 0%" in client.post(test, {"q1": wrong}).text
    assert "no attempts left" in client.post(test, {"q1": "an accordion"}).text
    assert "Waiting for the researcher" in client.get(reader.get_absolute_url()).text

    allow_more_attempts(seat=reader.seats.get(), by=researcher)
    assert client.post(test, {"q1": "an accordion"}, follow=True).request["PATH_INFO"] == task
    assert [each.passed for each in Attempt.objects.order_by("created_at")] == [False, False, False, True]
    assert reader.user.sightings.get().target == study.cases.get().character_id


@pytest.mark.parametrize("why", ["chat", "run", "role"])
def test_a_conflict_that_arises_later_puts_the_judge_on_hold_until_it_is_waived(study, run, project, staff, why):
    judge = judge_named(study, "O1")
    client, task = client_of(judge), next_task(judge)

    if why == "role":
        grant(user=judge.user, project=project, roles=["researcher"])
    else:
        seen = run.pk if why == "run" else study.cases.first().character_id
        record_sightings(user=judge.user, project=project, kind=why, targets=[seen])

    assert "on hold" in client.get(task.get_absolute_url(), follow=True).text
    assert "On hold" in staff.get(study.get_absolute_url()).text
    staff.post(f"{study.get_absolute_url()}judges/act/", {"waive": conflicts_of(study)[0].id, "reason": "A glimpse."})
    assert client.get(task.get_absolute_url()).status_code == 200


def test_someone_who_waits_is_told_so_and_the_page_moves_on_when_there_is_work(study):
    judge = judge_named(study, "O1")
    client, asking = client_of(judge), f"{judge.get_absolute_url()}?state=waiting"
    work(judge)

    assert "Waiting for your colleagues" in client.get(judge.get_absolute_url()).text
    assert "HX-Redirect" not in client.get(asking, headers={"HX-Request": "true"})
    work(judge_named(study, "R1"))
    assert "HX-Redirect" in client.get(asking, headers={"HX-Request": "true"})


def test_a_recruited_participant_claims_one_place_and_gets_the_code_only_at_the_end(run, researcher):
    study = create_study(run=run, by=researcher)
    set_up_recruiting(study=study, places=4, completion_code="C0DE42", by=researcher)
    draw_panels(study=study, by=researcher)
    open_study(study=study, by=researcher)
    link, client = recruiting_path(study), Client()

    assert 'value="p1"' in client.get(f"{link}?PROLIFIC_PID=p1").text
    homes = [Client().post(link, {"participant": each}).url for each in ("p1", "p2", "p1", "p3", "p4")]
    assert (len(set(homes)), homes[0]) == (4, homes[2])
    assert "is taken" in client.post(link, {"participant": "p5"}).text
    assert "not a participant id" in client.post(link, {"participant": "{{%PROLIFIC_PID%}}"}).text

    brief(*study.judges.all())
    client.post(link, {"participant": "p1"})
    work(study.judges.get(participant_id="p1"), write=lambda task: "I am one.\nI am two.\nI am three.")
    assert "C0DE42" not in client.get(homes[0]).text
    finish(study, write=lambda task: "I am one.\nI am two.\nI am three.")
    assert "C0DE42" in client.get(homes[0]).text


def test_a_judge_can_stop_and_their_seats_are_freed(study):
    judge = judge_named(study, "R2")

    client_of(judge).post(f"{judge.get_absolute_url()}leave/")

    assert study.judges.get(pk=judge.pk).left_reason == "Chose to stop."
    assert not judge.seats.exists()


def test_queries_do_not_grow_with_the_study(researcher, staff):
    def counts(characters, judges):
        study = make_study(make_run(researcher, characters=characters), judges=judges)
        draft = create_study(run=study.project.runs.first(), by=researcher)
        for judge in study.judges.all():
            work(judge, only=WRITING)
        found = []
        for name in ("O1", "R1"):
            work(judge := judge_named(study, name), only=WRITING)
            client, task = client_of(judge), next_task(judge).get_absolute_url()
            with CaptureQueriesContext(connection) as queries:
                assert client.post(task, {"score": 3}, follow=True).status_code == 200
                client.get(f"{judge.get_absolute_url()}tasks/")
            found.append(len(queries))
        pages = [each.get_absolute_url() + page for each in (study, draft) for page in ("", "judges/", "record/")]
        for page in [*pages, draft.get_absolute_url() + "scan/", draft.get_absolute_url() + "answers/"]:
            with CaptureQueriesContext(connection) as queries:
                assert staff.get(page).status_code == 200
            found.append(len(queries))
        return found

    assert counts(1, 4) == counts(5, 8)


def test_a_judges_page_loads_under_100_kb_of_script(study):
    judge = judge_named(study, "R1")
    page = client_of(judge).get(judge.get_absolute_url(), follow=True).text

    scripts = [settings.ASSETS / each for each in re.findall(r'<script [^>]*src="/(static/[^"]+)"', page)]
    imported = [each.parent / name for each in scripts for name in re.findall(r'from "(\./.+)";', each.read_text())]

    assert len(scripts) == page.count("<script") > 0
    assert sum(each.stat().st_size for each in scripts + imported) < 100_000
