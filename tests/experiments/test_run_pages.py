import pytest
from django.urls import reverse
from playwright.sync_api import expect

from experiments.library.built_in import BUILT_IN
from experiments.models import Run
from simulacra_site.accounts.models import Sighting
from tests.experiments.test_runs import answering
from tests.factories import finish_jobs, make_user, make_version
from tests.fake_model import error


@pytest.mark.browser
def test_a_researcher_pilots_a_preset_goes_on_and_follows_a_score_to_its_prompt(
    fake_model, worker, open_page, project, researcher
):
    fake_model.reply = answering(single="a bicycle")
    make_version(project)
    page = open_page(researcher)
    page.goto(project.get_absolute_url())
    page.get_by_role("link", name="launch an experiment").click()
    page.get_by_role("link", name="The method comparison").click()
    page.get_by_role("button", name="Check before launch").click()
    expect(page.get_by_role("definition").filter(has_text="63")).to_be_visible()
    assert fake_model.requests == []

    page.get_by_role("button", name="Pilot a few trials first").click()
    expect(page.get_by_text("The pilot is done")).to_be_visible()
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_role("progressbar")).to_have_count(0)

    assert len(fake_model.requests) == 63
    expect(page.locator("#table-totals")).to_contain_text("No model: random ticks")
    page.locator("#table-totals").get_by_role("row", name="macm").get_by_role("link", name="80.0").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("9 trials")
    page.get_by_role("row", name="first wage").get_by_role("link").first.click()
    expect(page.get_by_text("The right answer: an accordion. Score: 0.00.")).to_be_visible()
    expect(page.get_by_role("link", name="Odile Marsh, version 1")).to_be_visible()


@pytest.fixture
def design(client, project, researcher, fake_model):
    client.force_login(researcher)
    fields = {
        "token": "0b0e7d6c-52d5-4c53-9d3e-0d6f3a1c2b4a",
        "characters": [make_version(project).pk],
        "methods": ["prompt", "macm-story"],
        "option-scenarios": 2,
        "option-scenario_set": BUILT_IN,
        "repeats": 2,
        "seed": 7,
        "temperature": 0.2,
    }
    return lambda **changes: client.post(reverse("runs:design", args=[project.pk, "scenarios"]), {**fields, **changes})


def test_a_second_click_on_launch_launches_nothing(design):
    assert design(launch="").url == design(launch="").url == Run.objects.get().get_absolute_url()


def test_a_run_gives_its_options_as_the_form_named_them(design, client):
    assert "<dt>Scenarios for each character</dt><dd>2</dd>" in (page := client.get(design(launch="").url).text)
    assert "scenario_set" not in page and f"<dd>{BUILT_IN}</dd>" not in page


def test_going_back_and_changing_the_design_launches_another_run(design):
    assert design(launch="").url != design(launch="", seed=8).url


def test_a_budget_is_refused_for_a_model_without_prices(design):
    assert "price" in design(launch="", budget="5").text
    assert not Run.objects.exists()


def test_a_clone_starts_from_the_same_design(design, client, project):
    design(launch="")

    context = client.get(reverse("runs:design", args=[project.pk, "scenarios"]), {"like": 1}).context

    initial = context["form"].initial
    assert (initial["methods"], initial["seed"], initial["temperature"]) == (["prompt", "macm-story"], 7, 0.2)
    assert context["options_form"].initial["scenarios"] == 2


def test_failed_trials_are_shown_and_can_be_tried_again(design, client, project, fake_model):
    fake_model.script = [error(400, "Not this one")]
    design(launch="", methods=["prompt"])
    finish_jobs()
    run = Run.objects.get()
    assert "Not this one" in client.get(run.get_absolute_url()).text

    client.post(reverse("jobs:steer", args=[project.pk, run.job_id, "resume"]))
    finish_jobs()

    assert (Run.objects.get().job.status, len(fake_model.requests)) == ("finished", 5)


def test_opening_a_run_is_recorded_and_a_reviewer_can_neither_see_nor_steer_it(design, client, project, reviewer):
    design(launch="")
    run, colleague = Run.objects.get(), make_user(project, "researcher")
    client.force_login(colleague)
    client.get(run.get_absolute_url())
    assert Sighting.objects.filter(user=colleague, kind="run", target=run.pk).exists()

    client.force_login(reviewer)

    assert client.get(run.job.get_absolute_url()).status_code == 404
    assert client.post(reverse("jobs:steer", args=[project.pk, run.job_id, "pause"])).status_code == 404


def test_a_run_says_which_settings_its_model_refused_and_which_models_recalled(design, client, fake_model):
    refusal = error(400, "Unsupported value: 'temperature' does not support 0.2 with this model.")
    fake_model.reply = lambda request: refusal if "temperature" in request else None
    design(launch="", methods=["rag"], repeats=1)
    finish_jobs()

    page = client.get(Run.objects.get().get_absolute_url()).text

    assert "<dt>Refused, and so not sent</dt><dd>temperature to fake-chat</dd>" in page
    assert "<dt>Embedding model</dt><dd>fake-embeddings</dd>" in page
