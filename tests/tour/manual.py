"""The pictures in docs/images. A stand-in model gives the words and the answers in them."""

import re
from io import BytesIO

from django.conf import settings
from PIL import Image

from characters.workshop.drafts import draw_character
from characters.workshop.shapes import Kind
from experiments.launching import launch_run
from judging.pool import link_path
from simulacra_site.dashboard.demo import launch_sample_run
from simulacra_site.dashboard.sample_characters import load_sample_characters
from tests.browsing import PHONE
from tests.factories import finish_jobs, make_version
from tests.fake_model import prompt_of, schema_of
from tests.judging.building import judge_named, make_study
from tests.sittings.steps import address, begun, make_round
from tests.workshop.steps import reach

DESKTOP = {"viewport": {"width": 1100, "height": 860}}
BIOGRAPHY = (
    "The family lived over a bakery, and the flat smelled of bread by five each morning.\n\n"
    "School was a matter of getting through. The summers went on odd jobs at the market.\n\n"
    "These days the week is steady, and Sundays are kept free."
)
ADDED = (
    "One wet August the stallholder next door lost her takings, and it took until dark to find the tin behind the "
    "crates.\n\nShe sent round a box of pears every autumn after that, and nobody at home was ever told why"
)
REPLY = "I would feel let down, but I would wait a day before saying so. Then I would ask what happened, face to face."


def _stand_in(request):
    prompt = prompt_of(request)
    if "Write the biography" in prompt:
        return BIOGRAPHY
    if "Give the chapter a title" in prompt:
        return {"title": "Over the bakery"}
    if chosen := re.search(r"Expand this one paragraph of the story:\n(.*)", prompt):
        return f"{chosen[1]} {ADDED}"
    return None if schema_of(request) else REPLY


def _save(page, name):
    page.wait_for_load_state()
    picture = Image.open(BytesIO(page.screenshot())).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE)
    picture.save(settings.ASSETS / "docs" / "images" / f"{name}.png", optimize=True)


def take_pictures(open_page, project, researcher, reviewer, model):
    model.reply = _stand_in
    load_sample_characters(project)
    launch_sample_run(project, by=researcher)
    finish_jobs()
    page = open_page(researcher, viewport={"width": 1100, "height": 585})
    page.goto(project.get_absolute_url())
    _save(page, "home")

    draft = draw_character(project=project, by=researcher, seed=7, rounds=1, review_every=1)
    page = open_page(reviewer, **DESKTOP)
    page.goto(reach(draft, Kind.STORY, reviewer).get_absolute_url())
    _save(page, "reviewing")

    cast = {"versions": [make_version(project, name) for name in ("Odile Marsh", "Tomas Reyl", "Ida Holm")]}
    cast |= {"project": project, "started_by": researcher}
    report = launch_run(instrument="self-report", methods=["none", "prompt"], **cast)
    answers = launch_run(instrument="scenarios", methods=["prompt"], **cast)
    finish_jobs()
    page = open_page(researcher, **DESKTOP)
    page.goto(report.get_absolute_url())
    _save(page, "experiments")

    page = open_page(**DESKTOP)
    page.goto(link_path(judge_named(make_study(project.runs.get(pk=answers.pk)), "O1")))
    page.get_by_role("button", name="Start").click()
    page.wait_for_url("**/tasks/**")
    _save(page, "judging")

    page = open_page(**PHONE)
    page.goto(address(begun(make_round(project, researcher)), "talk"))
    page.get_by_label("Your answer").fill("I grew up on a dairy farm, and left at eighteen.")
    _save(page, "interviewing")
