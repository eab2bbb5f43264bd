"""Making populations, polling them, and reading a poll by subgroup."""

from urllib.parse import urlencode
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from characters.interviews.models import Participant
from experiments.casting import casting_notes
from experiments.models import Condition
from experiments.populations.forms import PopulationForm, QuestionForm
from experiments.populations.polls import Poll, poll_of, save_question
from experiments.populations.sampling import attributes_of, delete_population, draw, make_population
from experiments.reports.downloads import download
from experiments.reports.on_page import shown_sections
from experiments.reports.report import withdrawal_warnings
from experiments.validation.people import subgroups_of
from experiments.views import opened_run
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.models import Role
from simulacra_site.errors import UserError
from simulacra_site.pages.forms import submitted
from simulacra_site.text import clean_text
from simulation.people.finding import present

QUESTIONS_A_PAGE = 12
MEMBERS_A_PAGE = 100


@allow(Role.RESEARCHER)
def index(request: ProjectRequest) -> HttpResponse:
    populations = request.project.populations.select_related("made_by").annotate(size=Count("members")).order_by("name")
    return render(request, "populations/index.html", {"populations": populations})


@allow(Role.RESEARCHER)
def new(request: ProjectRequest) -> HttpResponse:
    form, drawn = PopulationForm(submitted(request), project=request.project), None
    if form.is_valid():
        try:
            drawn = draw(request.project, form.recipe())
            if "save" in request.POST:
                name = form.cleaned_data["name"]
                made = make_population(project=request.project, name=name, recipe=form.recipe(), by=request.user)
                return redirect("populations:detail", request.project.pk, made.pk)
        except UserError as error:
            form.add_error(None, str(error))
    context = {"form": form, "drawn": drawn, "everyone": present(request.project).count()}
    return render(request, "populations/new.html", context)


@allow(Role.RESEARCHER)
def detail(request: ProjectRequest, population_id: UUID) -> HttpResponse:
    project = request.project
    population, form = get_object_or_404(project.populations, pk=population_id), QuestionForm(submitted(request))
    if form.is_valid():
        try:
            text, options = clean_text(form.cleaned_data["question"]), form.cleaned_data["options"]
            version = save_question(project=project, text=text, options=options, by=request.user)
            query = urlencode({"population": population.pk, "option-questionnaire": version.handle})
            return redirect(f"{reverse('runs:design', args=[project.pk, 'questionnaire'])}?{query}")
        except UserError as error:
            form.add_error(None, str(error))
    members = present(project).filter(populations=population)
    runs = project.runs.filter(materials__population__id=str(population.pk))
    context = {
        "population": population,
        "form": form,
        "page": Paginator(members, MEMBERS_A_PAGE).get_page(request.GET.get("page")),
        "paused": members.filter(state=Participant.State.PAUSED).count(),
        "attributes": attributes_of(subgroups_of(members)).items(),
        "filters": population.recipe.get("filters", {}),
        "runs": runs.select_related("job").defer("materials", "prompts"),
    }
    return render(request, "populations/detail.html", context)


@allow(Role.RESEARCHER)
@require_POST
def delete(request: ProjectRequest, population_id: UUID) -> HttpResponse:
    population = get_object_or_404(request.project.populations, pk=population_id)
    delete_population(population=population, by=request.user)
    messages.success(request, f"“{population}” is deleted. Its people and its runs are kept.")
    return redirect("populations:index", request.project.pk)


@allow(Role.RESEARCHER)
def poll(request: ProjectRequest, run_id: UUID) -> HttpResponse:
    found, condition, attribute = _opened_poll(request, run_id)
    run, page = found.run, Paginator(list(found.questions), QUESTIONS_A_PAGE).get_page(request.GET.get("page"))
    query = urlencode({"method": condition.label, "by": attribute})
    sections = [found.section(key, condition, attribute) for key in page]
    context = {
        "run": run,
        "job": run.job,
        "poll": found,
        "page": page,
        "condition": condition,
        "attribute": attribute,
        "attributes": list(attributes_of(found.groups)),
        "warnings": [*withdrawal_warnings(run), *casting_notes(run)],
        "incomplete": condition.trials.filter(response__degraded=True).count(),
        "sections": shown_sections(sections, downloads=f"{request.path}files/?{query}", link=lambda trials: ""),
    }
    return render(request, "populations/poll.html", context)


@allow(Role.RESEARCHER)
def poll_file(request: ProjectRequest, run_id: UUID, name: str) -> HttpResponse:
    found, condition, attribute = _opened_poll(request, run_id)
    keys = [
        key for number, key in enumerate(found.questions, 1) if name.startswith((f"poll-{number}.", f"poll-{number}-"))
    ]
    return download([found.section(key, condition, attribute) for key in keys], name, prefix=f"run-{found.run.number}")


def _opened_poll(request: ProjectRequest, run_id: UUID) -> tuple[Poll, Condition, str]:
    found = poll_of(opened_run(request, run_id))
    if not found.conditions:
        raise Http404
    condition = next(
        (each for each in found.conditions if each.label == request.GET.get("method")), found.conditions[0]
    )
    attributes = attributes_of(found.groups)
    population = request.project.populations.filter(pk=found.run.materials.get("population", {}).get("id")).first()
    strata = population.recipe.get("strata", []) if population else []
    dividing = next((name for name in [*strata, *attributes] if len(attributes.get(name, ())) > 1), "")
    return found, condition, wanted if (wanted := request.GET.get("by", "")) in attributes else dividing
