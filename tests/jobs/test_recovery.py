import threading

import django_rq
from django.utils import timezone

from experiments.launching import launch_run
from experiments.models import Response
from simulacra_site.jobs.models import Item, Job
from tests.factories import make_version, wait_until


def test_a_run_survives_a_killed_worker_and_an_emptied_redis(fake_model, start_worker, project, researcher):
    hanging, let_go = threading.Event(), threading.Event()

    def hang_in_the_second_trial(request):
        if len(fake_model.requests) == 8:
            hanging.set()
            let_go.wait(60)

    fake_model.reply = hang_in_the_second_trial
    design = {"versions": [make_version(project)], "methods": ["macm"], "options": {"scenarios": 3}}
    launch_run(project=project, started_by=researcher, instrument="scenarios", concurrency=1, **design)
    first = start_worker()
    assert hanging.wait(60)

    first.kill()
    first.wait()
    let_go.set()
    django_rq.get_connection("work").flushdb()
    # As it would when the lease ran out.
    Item.objects.filter(lease__isnull=False).update(leased_until=timezone.now())
    start_worker()
    wait_until(lambda: Job.objects.get().status == "finished")

    assert Response.objects.filter(outcome="answered").count() == 3
    # Three trials of four calls, and the one that was in flight.
    assert len(fake_model.requests) == 13
