"""Visits by the lab's own people. Each is given the inspector, the lab, and a way to open a browser."""

import tempfile
from pathlib import Path
from types import SimpleNamespace

from django.urls import reverse

from characters.interviews.models import Participant
from characters.workshop.drafts import draw_character
from judging.models import Study
from simulacra_site.accounts.models import Project
from simulacra_site.dashboard.administration.projects import archive
from simulacra_site.llm.defaults import default_chat_model
from simulation.agents import Setup
from simulation.chat import conversations
from tests.backup.known import MARKER
from tests.factories import finish_jobs, make_user
from tests.judging.building import judge_named, make_draft, make_run, plain_answer
from tests.people import make_participant
from tests.tour.lab import ANSWERS
from tests.transcripts import files
from tests.transfer.published_set import write_set, zipped

RATINGS = "target,Ann,Bo,Cy\n" + "".join(
    f"t{n},{n % 5 + 1},{min(n % 5 + n % 2, 4) + 1},{n % 4 + 1}\n" for n in range(12)
)


def _choose(page, label, name, content):
    content = content if isinstance(content, bytes) else content.encode()
    page.get_by_label(label, exact=True).set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})


def reviewer(tour, lab, open_page):
    exchanges = [{"question": "Who helps you?", "answer": "My friend Quillon in Dover, on 415-555-0132."}]
    waiting, page = make_participant(lab.project, exchanges=exchanges, approved=False), open_page(lab.reviewer)
    draft = draw_character(project=lab.project, by=lab.researcher, seed=9, rounds=1)
    tour.visit(page, lab.url("workshop:stage", draft.pk, "biography"), "stage-to-come")
    tour.visit(page, lab.url("workshop:stage", draft.pk, "attributes"), "stage-drawn")
    tour.tried.discard("workshop-stage-biography")
    sample = lab.project.characters.get(name="Emil Varga")
    starts = [lab.url("transcripts:review", waiting.pk), sample.get_absolute_url(), lab.url("chat:memories", sample.pk)]
    sealed = lab.project.characters.filter(current_version__status="approved").first()
    tour.walk(page, lab.url("overview"), lab.url("workshop:character", sealed.pk), *starts)
    tour.visit(page, lab.url("transcripts:review", Participant.objects.get(code=MARKER).pk), "transcript-approved")
    tour.visit(open_page(make_user(lab.project, "judge")), lab.url("overview"), "home-of-a-judge")


def importer(tour, lab, open_page):
    page = open_page(lab.researcher)
    page.goto(lab.url("transfer:people"))
    _choose(page, "Files", "P02.vtt", files.teams(files.TALK))
    page.get_by_label("Basis of their consent").fill("Signed form 7")
    tour.inspect(page, "transcript-preview")
    page.get_by_role("button", name="Import", exact=True).click()
    page.locator("#imported").wait_for()
    tour.inspect(page, "transcript-imported")

    page.goto(lab.url("transfer:upload"))
    with tempfile.TemporaryDirectory() as folder:
        zipped(write_set(Path(folder, "set")), Path(folder, "set.zip"))
        page.locator("[type=file]").first.set_input_files(Path(folder, "set.zip"))
        tour.press(page, "characters-imported")

    page.goto(lab.url("runs:validation-import"))
    _choose(page, "Answers", "home.csv", ANSWERS.replace("H", "K").replace("Cat", "Kitten"))
    page.get_by_role("button", name="Preview").click()
    page.get_by_text("Values to decide").wait_for()
    tour.inspect(page, "answers-preview")

    page.goto(lab.url("agreement"))
    _choose(page, "A table of ratings", "pilot.csv", RATINGS)
    page.get_by_role("button", name="Work out the agreement").click()
    page.locator("#table-icc").wait_for()
    tour.inspect(page)


def experimenter(tour, lab, open_page):
    page = open_page(lab.researcher)
    for name, run in sorted(lab.runs.items()):
        tour.visit(page, run.get_absolute_url(), f"report-{name}")
        if name == "validation":
            key = page.locator("table[id^=table-]").first.get_attribute("id").removeprefix("table-")
            tour.visit(page, f"{lab.url('runs:validation-table', run.pk)}?table={key}")
            tour.visit(page, lab.url("runs:validation-answers", run.pk))
    pair = lab.project.runs.filter(instrument="self-report")
    tour.visit(page, lab.url("runs:compare") + "?" + "&".join(f"run={each.number}" for each in pair))
    page.goto(lab.runs["self-report"].get_absolute_url())
    tour.visit(page, page.locator("a[href*='/pair/']").first.get_attribute("href"))

    page.goto(lab.url("runs:design", "self-report"))
    page.get_by_label("Odile Marsh").check()
    tour.press(page, "before-launch")
    tour.press(page, "pilot", "[name=pilot]")
    run = lab.project.runs.order_by("number").last()
    run.job.arguments["run"] = str(run.pk)
    tour.stage(page, "runs/launching.html", job=run.job, **_as_researcher(lab, "runs:detail"))

    setups = [Setup(method, default_chat_model()) for method in ("prompt", "rag", "macm")]
    chat = conversations.start_conversation(project=lab.project, by=lab.researcher, who=lab.cast()[0], setups=setups)
    conversations.say(conversation=chat, text="What did your first wage buy?", by=lab.researcher)
    finish_jobs()
    page.goto(chat.get_absolute_url())
    page.get_by_text("What lay behind this").last.click()
    page.locator(".replied .facts").wait_for()
    tour.inspect(page, "side-by-side")
    tour.visit(page, lab.project.conversations.filter(kind="group").first().get_absolute_url(), "focus-group")
    tour.visit(page, lab.url("runs:library-new") + "?example")


def _as_researcher(lab, view_name):
    request = SimpleNamespace(resolver_match=SimpleNamespace(view_name=view_name))
    return {"project": lab.project, "user": lab.researcher, "roles": {"researcher"}, "request": request}


def pollster(tour, lab, open_page):
    page = open_page(lab.researcher)
    page.goto(lab.url("populations:new"))
    page.fill("[name=name]", "Six by gender")
    page.get_by_label("moderate").check()
    page.fill("[name=size]", "6")
    page.check("[name=strata][value=gender]")
    tour.press(page, "population-preview", "[name=preview]")
    tour.press(page)
    population = page.url
    page.fill("[name=question]", "Should the library open on Sundays?")
    page.fill("[name=options]", "Yes\nNo")
    tour.press(page, "poll-design")
    page.check("[name=methods][value=demographic]")
    tour.press(page, "poll-review")
    tour.press(page, "poll-run")
    page.goto(population)
    tour.press(page, button="section.card a")

    tour.visit(page, lab.url("matches:new"))
    page.fill("[name=rounds]", "2")
    page.select_option("[name=population]", label="Population: Six by gender")
    for box in page.locator("[name=characters]:checked, [name=methods]:checked").all()[::-1]:
        box.uncheck()
    page.check("[name=methods][value=demographic]")
    tour.press(page, "game-review")
    tour.press(page)


def study_owner(tour, lab, open_page):
    def answer(version, method, *rest):
        return ("<think>Let me be her.</think> " if method == "macm" else "") + plain_answer(version, method, *rest)

    page, studies = open_page(lab.researcher), Study.objects.filter(is_rehearsal=False)
    draft = make_draft(make_run(lab.researcher, versions=lab.cast(), scenarios=1, answer=answer))
    under_way = studies.filter(status="open").order_by("created_at").first()
    pages = {
        draft: ["detail", "judges", "answers", "scan", "settings", "report"],
        under_way: ["detail", "judges", "model-judges", "rehearse"],
        studies.get(status="unblinded"): ["detail", "report", "ratings", "record"],
        Study.objects.get(is_rehearsal=True): ["model-judges"],
    }
    for study, names in pages.items():
        for name in names:
            tour.visit(page, lab.url(f"studies:{name}", study.pk), f"{study.status}-{name}")
    tour.visit(page, lab.url("studies:judge", under_way.pk, judge_named(under_way, "O1").pk))
    tour.visit(page, lab.url("studies:preview", draft.pk, "reader"))
    job = lab.project.runs.order_by("number").last().job
    tour.stage(page, "judging/preparing.html", study=draft, preparing=job, **_as_researcher(lab, "studies:detail"))


def researcher(tour, lab, open_page):
    page = open_page(lab.researcher)
    page.goto(reverse("api:reference"))
    page.locator(".opblock-summary-control").first.click()
    page.locator(".responses-wrapper").wait_for()
    tour.inspect(page)
    starts = [lab.url(name) for name in ("overview", "characters:index", "workshop:index", "transcripts:index")]
    person, character = Participant.objects.get(code=MARKER), lab.cast()[0].character
    starts += [lab.url(name, person.pk) for name in ("consent:person", "agents:person")]
    starts += [lab.url("interviews:sitting", person.sitting.pk), lab.url("workshop:amend", character.pk)]
    starts += [lab.url("banking:index"), lab.url("runs:trials", lab.runs["self-report"].pk)]
    game = lab.project.repeated_games.last()
    page.goto(game.get_absolute_url())
    starts += page.locator("main table a").evaluate_all("links => links.slice(-1).map(each => each.href)")
    tour.walk(page, *starts, reverse("accounts:account"), reverse("api:tokens"))
    page.goto(reverse("api:tokens"))
    page.fill("[name=name]", "Analysis")
    tour.press(page, "new-token")


def administrator(tour, lab, open_page):
    page = open_page(lab.administrator)
    tour.walk(page, reverse("administration:index"), reverse("models:index"), lab.url("banking:settings"))
    page.goto(reverse("administration:accounts"))
    tour.press(page, "reset-link", "[value=reset]")


def newcomer(tour, lab, open_page):
    """The pages of a project with nothing in it."""
    project, page = Project.objects.create(name="Second study"), open_page(lab.administrator)
    tour.visit(page, reverse("accounts:projects"))
    spaces = "characters workshop interviews transcripts agents consent banking chat runs studies ledger"
    for name in ["overview", *(f"{space}:index" for space in spaces.split())]:
        tour.visit(page, reverse(name, args=[project.pk]))
    page.set_viewport_size({"width": 360, "height": 800})
    page.get_by_role("button", name="Menu").click()
    tour.inspect(page, "menu")


def archivist(tour, lab, open_page):
    archive(project=lab.project, by=lab.administrator)
    page = open_page(lab.researcher)
    for name in ("overview", "chat:index", "runs:index"):
        tour.visit(page, lab.url(name))
    tour.visit(open_page(lab.administrator), reverse("administration:delete", args=[lab.project.pk]))
