"""Launching and rescoring by a job, which a run of any size gets here."""

import pytest
from django.urls import reverse

from characters.interviews.models import Participant
from experiments import large_launches, launching, rescoring
from experiments.instruments.registry import INSTRUMENTS
from experiments.models import Run, Score, Trial
from simulacra_site.jobs import control
from simulacra_site.jobs.models import Job
from simulacra_site.jobs.runner import work_on
from simulacra_site.llm.models import LanguageModel
from simulacra_site.privacy.withdrawal import withdraw
from tests.factories import finish_jobs, make_version
from tests.people import make_participants

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def launch(client, project, researcher, fake_model, monkeypatch):
    monkeypatch.setattr(large_launches, "FEWEST_TRIALS_BY_JOB", 1)
    client.force_login(researcher)
    usual = {"token": "0b0e7d6c-52d5-4c53-9d3e-0d6f3a1c2b4a", "repeats": 2, "seed": 7, "temperature": 0.2, "launch": ""}

    def launch(instrument="self-report", **fields):
        return client.post(reverse("runs:design", args=[project.pk, instrument]), usual | fields).url

    return launch


@pytest.fixture
def cast(project):
    return {"characters": [make_version(project, name).pk for name in ("Zoë", "Al")], "methods": ["none", "prompt"]}


def laid_out(run):
    keys = list(run.job.items.order_by("position").values_list("key", flat=True))
    trials = Trial.objects.filter(condition__run=run).select_related("condition", "item")
    in_order = sorted(trials, key=lambda each: keys.index(str(each.job_item)))
    asked = [(each.agent_id, each.condition.label, each.item.text, each.repetition) for each in in_order]
    return run.name, run.options, run.job.pilot_items, run.job.budget, run.job.concurrency, asked


def test_a_job_lays_out_the_same_run_as_a_page_does_and_only_once(launch, cast, client, project, monkeypatch):
    client.get(reverse("runs:design", args=[project.pk, "self-report"]))
    LanguageModel.objects.update(input_price=1, output_price=1)
    monkeypatch.setattr(launching, "ROWS_AT_ONCE", 5)
    design = {**cast, "pilot": "", "budget": "2.5", "concurrency": 3}

    address = launch(**design)

    assert launch(**design) == address and not Run.objects.exists()
    assert "are being laid out" in client.get(address).text
    assert "Launching “" in client.get(reverse("runs:index", args=[project.pk])).text
    job = Job.objects.get()
    large_launches.LaunchRun(job).work()
    work_on(job)
    assert Run.objects.get().get_absolute_url() == address and "Run 1" in client.get(address).text
    monkeypatch.setattr(large_launches, "FEWEST_TRIALS_BY_JOB", 1000)
    launch(**design, token="1" * 32)
    by_page, by_job = map(laid_out, Run.objects.all())
    assert by_job == by_page and len(by_job[-1]) == 24 and by_job[2] == 6


def test_a_page_shows_how_far_it_has_come_and_a_pause_then_holds_the_run(launch, cast, client, fake_model, monkeypatch):
    address, start_job, seen = launch(**cast), launching.start_job, []
    job = Job.objects.get()

    def look_and_pause(*arguments, **options):
        seen.append(client.get(job.get_absolute_url()).text)
        control.pause(job)
        seen.append(client.get(address).text)
        return start_job(*arguments, **options)

    monkeypatch.setattr(launching, "start_job", look_and_pause)
    finish_jobs()

    assert 'value="0.60"' in seen[0] and "Queueing the trials" in seen[0]
    assert "still being laid out" in seen[1] and f'hx-get="{job.get_absolute_url()}"' in seen[1]
    assert Run.objects.get().job.status == "paused" and fake_model.requests == []
    assert ">Resume<" in client.get(address).text


@pytest.mark.parametrize("is_paused", [True, False])
def test_another_worker_calls_no_model_before_the_launch_has_ended(launch, cast, client, fake_model, is_paused):
    address, job = launch(**cast), Job.objects.get()
    task = large_launches.LaunchRun(job)
    task.work()

    work_on(Run.objects.get().job)

    assert fake_model.requests == [] and "are being laid out" in client.get(address).text
    if is_paused:
        control.pause(job)
    task.finish()
    assert Run.objects.get().job.status == ("paused" if is_paused else "queued")


def test_a_paused_launch_can_be_found_in_the_list_and_cancelled(launch, cast, client, project):
    address = launch(**cast)
    control.pause(Job.objects.get())
    assert f'href="{address}"' in client.get(reverse("runs:index", args=[project.pk])).text
    assert f'action="{address}cancel/"' in client.get(address).text

    page = client.post(f"{address}cancel/", follow=True).text

    assert "The launch is cancelled" in page and "Launching “" not in page
    assert list(Job.objects.get(status="cancelled").arguments) == ["run"] and not Run.objects.exists()


def test_the_time_left_in_a_pilot_is_that_of_the_pilot():
    so_far = {"total": 30_000, "done": 2, "working_seconds": 10}

    assert Job(**so_far, pilot_items=6).seconds_left == 20
    assert Job(**so_far).seconds_left == 149_990


def test_someone_who_withdraws_before_the_job_starts_is_left_out(launch, project):
    stays, leaves = make_participants(project, [{"demographics": {"gender": "male"}}] * 2)
    launch("short-attitudes", population="everyone", methods=["demographic"], repeats=1)
    job = Job.objects.get()

    withdraw(participant=leaves)
    work_on(job)

    assert set(Run.objects.get().items.values_list("subject", flat=True)) == {stays.pk}
    assert str(leaves.pk) not in str(Job.objects.get(pk=job.pk).arguments)


def test_a_launch_that_the_job_refuses_says_why(launch, project, client):
    [person] = make_participants(project, [{"demographics": {"gender": "male"}}])
    address = launch("short-attitudes", population="everyone", methods=["demographic"])
    Participant.objects.update(state=Participant.State.PAUSED)

    finish_jobs()

    for page in (address, reverse("runs:index", args=[project.pk])):
        assert str(person) in client.get(page).text and "paused" in client.get(page).text
    assert "no model has been called" in client.get(address).text and not Run.objects.exists()


def test_a_large_run_is_rescored_by_one_job(launch, cast, client, project, monkeypatch):
    address = launch(**cast)
    finish_jobs()
    scores = Score.objects.count()
    monkeypatch.setattr(rescoring, "FEWEST_TRIALS_BY_JOB", 1)
    monkeypatch.setattr(INSTRUMENTS["self-report"], "scorer", "self-report/next")

    for _ in range(2):
        page = client.post(reverse("runs:rescore", args=[project.pk, Run.objects.get().pk]), follow=True).text

    assert "Rescoring run 1" in page and ">Rescore<" not in page
    assert Job.objects.filter(status__in=Job.ACTIVE).count() == 1
    finish_jobs()
    assert "Rescored by self-report/next" in client.get(address).text
    assert Score.objects.count() == 2 * scores > 0
