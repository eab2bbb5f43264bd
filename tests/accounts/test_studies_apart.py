"""Every one of a judge's routes, with real ids, as a judge of another study in the same project."""

from django.test import Client

from judging.pool import link_path
from judging.tasks import next_task
from tests.judging.building import client_of, judge_named, make_run, make_study
from tests.privacy.routes import routes
from tests.privacy.test_routes import address


def test_a_judge_of_another_study_reaches_no_route_of_this_one(researcher):
    run = make_run(researcher, characters=1, scenarios=1)
    reader, outsider = (judge_named(make_study(run), "R1") for _ in range(2))
    observer = judge_named(reader.study, "O1")
    task = next_task(observer)
    ids = {"task_id": task.pk, "seat_id": reader.seats.get().pk, "token": link_path(outsider).split("/")[-2]}
    desk = {name: route for name, route in routes() if name.startswith("desk:")}
    by_link, by_account = client_of(outsider), Client()
    by_account.force_login(outsider.user)
    assert client_of(observer).get(address(desk["desk:task"], judge_id=task.judge_id, **ids)).status_code == 200

    for name, route in desk.items():
        at = [address(route, judge_id=each, **ids) for each in (reader.pk, task.judge_id)]
        if "task_id" in route or "seat_id" in route:
            at.append(address(route, judge_id=outsider.pk, **ids))
        answers = {
            send(each).status_code for each in at for one in (by_link, by_account) for send in (one.get, one.post)
        }
        assert answers <= {400, 404, 405}, name
