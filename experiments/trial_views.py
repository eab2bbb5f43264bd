"""The pages of the trials behind a run's figures."""

from uuid import UUID

from django import forms
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render

from experiments.instruments.registry import INSTRUMENTS
from experiments.models import Condition, Item, Trial
from experiments.trial_lists import filtered_trials, paired_rows, score_in, scored_trials
from experiments.views import opened_run
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Role, Sighting
from simulation.inspection import inspection


class TrialFilter(forms.Form):
    condition = forms.CharField(required=False)
    subject = forms.UUIDField(required=False)
    outcome = forms.CharField(required=False)
    tag = forms.CharField(required=False)


class PairForm(forms.Form):
    condition = forms.CharField(strip=False)
    against = forms.CharField(strip=False)
    against_run = forms.UUIDField(required=False)
    tag = forms.CharField(required=False, strip=False)


@allow(Role.RESEARCHER)
def trials(request: ProjectRequest, run_id: UUID) -> HttpResponse:
    run = opened_run(request, run_id)
    instrument, form = INSTRUMENTS[run.instrument], TrialFilter(request.GET)
    form.is_valid()
    page = Paginator(filtered_trials(run, form.cleaned_data), 50).get_page(request.GET.get("page"))
    if instrument.scorer:
        # Questions and their answers tell of the character's life.
        shown = [trial.item.subject for trial in page]
        record_sightings(user=request.user, project=request.project, kind=Sighting.Kind.CHARACTER, targets=shown)
    rows = [(trial, instrument.expected(trial.item)) for trial in page]
    return render(
        request,
        "runs/trials.html",
        {
            "run": run,
            "page": page,
            "rows": rows,
            "has_right_answers": any(expected for _, expected in rows),
            "instrument": instrument,
            "is_filtered": any(form.cleaned_data.values()),
        },
    )


@allow(Role.RESEARCHER)
def trial(request: ProjectRequest, run_id: UUID, trial_id: UUID) -> HttpResponse:
    run = opened_run(request, run_id)
    found = get_object_or_404(scored_trials(run), pk=trial_id)
    response = getattr(found, "response", None)
    context = inspection(
        found.agent,
        response.trace if response else {},
        job=run.job,
        item=str(found.job_item),
        step=f"{found.item.key}: " if found.item.series else "",
        by=request.user,
    )
    context |= {
        "run": run,
        "trial": found,
        "response": response,
        "expected": INSTRUMENTS[run.instrument].expected(found.item),
        "error": run.job.items.get(key=str(found.job_item)).error,
    }
    return render(request, "runs/trial.html", context)


@allow(Role.RESEARCHER)
def pair(request: ProjectRequest, run_id: UUID) -> HttpResponse:
    """The trials behind a paired difference: two conditions' answers to each item, for the subjects in both."""
    run, form = opened_run(request, run_id), PairForm(request.GET)
    if not form.is_valid():
        raise Http404
    other = opened_run(request, form.cleaned_data["against_run"] or run_id)
    sides = [
        get_object_or_404(Condition.objects.select_related("run"), run=own, label=form.cleaned_data[name])
        for own, name in ((run, "condition"), (other, "against"))
    ]
    items = Item.objects.filter(run__in=[run, other])
    if tag := form.cleaned_data["tag"]:
        items = items.filter(tags__contains=[tag])
    page = Paginator(paired_rows(sides, items), 50).get_page(request.GET.get("page"))
    subjects, positions = {key[0] for key in page}, {key[1] for key in page}
    record_sightings(user=request.user, project=request.project, kind=Sighting.Kind.CHARACTER, targets=subjects)
    shown = Trial.objects.filter(
        condition__in=sides, item__in=items.filter(subject__in=subjects, position__in=positions)
    ).annotate(score=score_in(run))
    found: dict[tuple[object, ...], Trial] = {
        (each.condition_id, each.item.subject, each.item.position, each.item.text, each.repetition): each
        for each in shown.select_related("item", "response")
    }
    names = {each.item.subject: each.item.subject_name for each in found.values()}
    rows = [(names[key[0]], *key[2:], [(side, found.get((side.pk, *key))) for side in sides]) for key in page]
    context = {"run": run, "sides": sides, "page": page, "rows": rows, "repeats": max(run.repeats, other.repeats)}
    return render(request, "reports/pair.html", context)
