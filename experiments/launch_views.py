"""Designing a run in the browser: choose, check what it will take, launch."""

import uuid
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from characters.versions import current_versions
from experiments import large_launches
from experiments.casting import casting_notes
from experiments.estimates import estimate
from experiments.instruments.base import Instrument
from experiments.instruments.registry import INSTRUMENTS
from experiments.launching import launch
from experiments.library.models import Kind
from experiments.library.shelf import offered
from experiments.models import Run
from experiments.plans import MOST_REPEATS, Plan, plan_run
from experiments.presets import PRESETS
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Role, Sighting
from simulacra_site.errors import UserError
from simulacra_site.pages.forms import submitted
from simulacra_site.text import whole_number
from simulation.forms import SetupForm
from simulation.methods.registry import METHODS
from simulation.models import Agent
from simulation.people.finding import as_ranges, present
from simulation.subjects import CHARACTER, PERSON

NOT_DESIGN = ("csrfmiddlewaretoken", "launch", "pilot")
EVERYONE = "everyone"
NAMES_SHOWN = 12


class BudgetForm(forms.Form):
    budget = forms.DecimalField(
        label="Budget in dollars",
        required=False,
        min_value=0,
        max_digits=10,
        decimal_places=4,
        help_text="The run pauses before it would cost more. Empty sets no limit.",
    )


class LaunchForm(BudgetForm, SetupForm):
    # With the design, it makes the run's id, so that a second click launches nothing.
    token = forms.UUIDField(widget=forms.HiddenInput, initial=uuid.uuid4)
    name = forms.CharField(required=False, max_length=200, help_text="Optional.")
    population = forms.ChoiceField(label="Real people", required=False)
    skip_unfit = forms.BooleanField(
        label="Leave out anyone whom a method does not fit, or whose consent does not cover the model",
        required=False,
        help_text="The run says how many, and why. Unticked, such a run is refused.",
    )
    repeats = forms.IntegerField(label="Repetitions", initial=1, min_value=1, max_value=MOST_REPEATS)
    seed = forms.IntegerField(
        initial=1,
        min_value=0,
        max_value=2**31 - 1,
        help_text="The same seed chooses and orders the same items and options.",
    )
    concurrency = forms.IntegerField(
        label="Trials at once", required=False, min_value=1, max_value=1024, help_text="Empty suits the model."
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.populations = {str(each.pk): each for each in self.project.populations.all()}
        self.fields["population"].choices = [  # type: ignore[attr-defined]
            ("", "Only the participants named below, if any"),
            (EVERYONE, f"Every participant ({present(self.project).count():,})"),
            *((pk, f"Population: {each}") for pk, each in self.populations.items()),
        ]
        if self.offers_people and not self.offers_characters:
            self.initial = {"population": EVERYONE, "methods": ["interview", "demographic"], **self.initial}

    def design(self) -> dict[str, Any]:
        """The arguments of `plan_run`, less the project and the instrument."""
        data = self.cleaned_data
        people = list(present(self.project) if data["population"] == EVERYONE else data["participants"])
        if data["population"] == EVERYONE and data["participants"]:
            raise UserError("You named participants, and also chose every participant. Choose one or the other.")
        # Characters are ticked from the start, and it takes many clicks to untick them.
        only_people = (people or data["population"]) and all(
            METHODS[each].subject_kind != CHARACTER for each in data["methods"]
        )
        return {
            "versions": [] if only_people else list(data["characters"]),
            "participants": people,
            "population": self.populations.get(data["population"]),
            "models": self.chosen_models(),
            **{name: data[name] for name in ("methods", "repeats", "seed", "name", "skip_unfit")},
            **self.shared_choices(),
        }


@allow(Role.RESEARCHER)
def choose(request: ProjectRequest) -> HttpResponse:
    whom = _people_asked_for(request)
    fitting = [each for each in INSTRUMENTS.values() if not whom or PERSON in each.subject_kinds]
    context = {
        "whom": urlencode(whom),
        "presets": {} if whom else PRESETS,
        # A lab's questionnaires are offered by their own titles.
        "instruments": [each for each in fitting if each.name != Kind.QUESTIONNAIRE],
        "questionnaires": offered(request.project, Kind.QUESTIONNAIRE),
    }
    return render(request, "runs/choose.html", context)


@allow(Role.RESEARCHER)
def design(request: ProjectRequest, name: str) -> HttpResponse:
    if name not in INSTRUMENTS:
        raise Http404
    instrument = INSTRUMENTS[name]
    initial, options = _starting_point(request, instrument)
    form = LaunchForm(submitted(request), project=request.project, initial=initial, kinds=instrument.subject_kinds)
    options_form = instrument.Options(submitted(request), initial=options, prefix="option", project=request.project)
    context: dict[str, Any] = {"instrument": instrument, "form": form, "options_form": options_form}
    if form.is_valid() and options_form.is_valid():
        try:
            chosen = {"instrument": name, "options": options_form.cleaned_data, **form.design()}
            plan = plan_run(project=request.project, **chosen)
            if {"launch", "pilot"} & request.POST.keys():
                _launch_once(request, plan, chosen, form)
                return redirect(plan.run)
            if "change" not in request.POST:
                return _review(request, plan, form, context)
        except UserError as error:
            form.add_error(None, str(error))
    return render(request, "runs/design.html", context)


def _review(request: ProjectRequest, plan: Plan, form: LaunchForm, context: dict[str, Any]) -> HttpResponse:
    plan.check(budget=form.cleaned_data["budget"])
    figures = estimate(plan, concurrency=form.cleaned_data["concurrency"])
    # The first prompt holds a character's profile, or a person's material.
    shown = [
        each.id for each in plan.items if each.id == figures.first_call.subject and each.kind in (CHARACTER, PERSON)
    ]
    record_sightings(user=request.user, project=request.project, kind=Sighting.Kind.CHARACTER, targets=shown)
    names = [subject.name for subject in plan.items]
    context |= {"names": names[:NAMES_SHOWN], "more": len(names[NAMES_SHOWN:]), "notes": casting_notes(plan.run)}
    posted = [
        (name, value) for name, values in request.POST.lists() if name != "csrfmiddlewaretoken" for value in values
    ]
    return render(request, "runs/review.html", {**context, "plan": plan, "estimate": figures, "posted": posted})


def _launch_once(request: ProjectRequest, plan: Plan, chosen: dict[str, Any], form: LaunchForm) -> None:
    data = form.cleaned_data
    posted = sorted((name, values) for name, values in request.POST.lists() if name not in NOT_DESIGN)
    plan.run.pk = uuid.uuid5(data["token"], f"{request.path} {posted!r}")
    how = {"concurrency": data["concurrency"], "budget": data["budget"], "pilot": "pilot" in request.POST}
    if plan.trials < large_launches.FEWEST_TRIALS_BY_JOB:
        launch(plan, started_by=request.user, **how)
    else:
        large_launches.launch_later(plan, chosen, started_by=request.user, **how)


def _starting_point(request: ProjectRequest, instrument: Instrument) -> tuple[dict[str, Any], dict[str, Any]]:
    versions = current_versions(request.project)
    initial: dict[str, Any] = {}
    if people := _people_asked_for(request):
        initial = {"population": "", "methods": ["interview"], **people}
    elif characters := list(versions.values_list("pk", flat=True)):
        initial = {"characters": characters, "methods": ["prompt", "rag", "macm"]}
    if "methods" in request.GET:
        initial["methods"] = request.GET["methods"].split(",")
    if preset := PRESETS.get(request.GET.get("preset", "")):
        return {**initial, "name": preset.title, "methods": preset.methods, "repeats": preset.repeats}, preset.options
    run = request.project.runs.filter(number=whole_number(request.GET.get("like", "")) or 0).first()
    if run is None or run.instrument != instrument.name:
        asked = {name: value for name, value in request.GET.items() if name.startswith("option-")}
        return initial, {name.removeprefix("option-"): value for name, value in asked.items()}
    agents = Agent.objects.filter(pk__in=run.items.values("trials__agent"))
    agent = agents.order_by("inner_model").first()
    assert agent is not None
    conditions = list(run.conditions.all())
    return {
        **_people_like(run),
        "name": run.name,
        "characters": list(versions.filter(character__in=run.items.values("subject")).values_list("pk", flat=True)),
        "methods": [each.method for each in conditions],
        "models": [str(each.model_id) for each in conditions],
        "inner_model": str(agent.inner_model_id or ""),
        "prompt_set": agent.prompt_set_id,
        "repeats": run.repeats,
        "seed": run.seed,
        "budget": run.job.budget,
        "concurrency": run.job.concurrency,
        **agent.parameters,
    }, run.options


def _people_asked_for(request: ProjectRequest) -> dict[str, str]:
    return {name: request.GET[name] for name in ("population", "participants") if name in request.GET}


def _people_like(run: Run) -> dict[str, Any]:
    population = run.materials.get("population", {})
    if not population.get("added") and run.project.populations.filter(pk=population.get("id")).exists():
        return {"population": population["id"], "skip_unfit": "left_out" in run.materials}
    asked = present(run.project).filter(pk__in=run.items.values("subject"))
    return {"population": "", "participants": as_ranges(asked.values_list("number", flat=True))}
