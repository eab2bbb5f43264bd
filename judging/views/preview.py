"""A draft's pages as each side will see them, drawn by the judges' own templates."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from judging.desk.reading import StoryTest
from judging.desk.screens import PRACTICE, guidelines_for, question_about, story_screen, task_screen
from judging.draft_summary import DraftSummary
from judging.models import Kind, Side, Study
from judging.qualification import questions_for
from judging.seats import ATTEMPTS
from judging.views.lookup import preparing_page, study_of
from judging.wording import SCORES
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Role, Sighting
from simulacra_site.jobs.models import Job


@allow(Role.RESEARCHER)
def preview(request: ProjectRequest, study_id: UUID, side: str) -> HttpResponse:
    study = study_of(request, study_id)
    if side not in Side.values:
        raise Http404
    if study.status != Study.Status.DRAFT:
        return redirect(study)
    if isinstance(summary := DraftSummary.of(study).part_or_job("page", by=request.user), Job):
        return preparing_page(request, study, summary)
    if not (portfolio := summary["first_portfolio"]):
        return redirect(study)
    case, first = study.cases.get(pk=portfolio["case"]), portfolio["content"]["answers"][0]
    study.guess_options = summary["guess_options"]

    def task(kind: Kind, content: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        named = {"question": question_about(kind, case.name)} if side == Side.READER else {}
        return "task", {"screen": task_screen(study, kind, content) | named}

    pages: dict[str, tuple[str, dict[str, Any]]] = {
        "Consent": ("consent", {"consent": study.consent}),
        "Guidelines": ("guidelines", {"guidelines": guidelines_for(study, side)}),
        "Practice": ("practice", {"screen": task_screen(study, SCORES[side], PRACTICE[side].content)}),
    }
    story = {}
    if side == Side.READER:
        record_sightings(
            user=request.user, project=request.project, kind=Sighting.Kind.CHARACTER, targets=[case.character_id]
        )
        story = {"story": story_screen(case.pk), "story_id": "preview"}
        test = StoryTest(None, questions_for(study, case), shuffled_by=study.pk)
        pages["Story"] = "story", {"form": test, "pass_mark": study.pass_mark, "attempts_left": ATTEMPTS}
        pages["Writing"] = task(Kind.REACT, {"scenario": first["scenario"]})
        pages["Scoring"] = task(Kind.FIT, {"statement": "(One of an observer’s statements goes here.)"})
    else:
        pages["Writing"] = task(Kind.DESCRIBE, portfolio["content"])
        pages["Scoring"] = task(Kind.SIMILARITY, {**first, "reaction": "(A reader’s reaction goes here.)"})
        if study.guesses:
            pages["Guessing"] = task(Kind.GUESS, first)

    chosen = asked if (asked := request.GET.get("page", "")) in pages else "Writing"
    template, context = pages[chosen]
    links = [(label, f"?page={label}", label == chosen) for label in pages]
    context |= {**story, "preview": {"pages": links, "back": study.get_absolute_url()}}
    return render(request, f"judging/desk/{template}.html", context)
