"""A project's rounds: their settings, quotas and board."""

from collections import Counter
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from characters.interviews.sittings.board import STAGES, staged, strata_of, with_progress
from characters.interviews.sittings.forms import MODEL_FIELDS, QuotaForms, RoundForm
from characters.interviews.sittings.invitations import failed_mailings, link_of, remind
from characters.interviews.sittings.models import Mishap, Round
from characters.interviews.sittings.quotas import set_quotas
from characters.interviews.sittings.rounds import save_round, set_open
from characters.interviews.sittings.scripts import latest_scripts
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.mail import mail_is_set_up
from simulacra_site.accounts.models import Role
from simulacra_site.errors import UserError
from simulacra_site.llm import local_speech
from simulacra_site.pages.forms import submitted
from simulacra_site.tables.numbers import tidy
from simulacra_site.text import clean_text, counted

PEOPLE_PER_PAGE = 50


def round_of(request: ProjectRequest, round_id: UUID) -> Round:
    return get_object_or_404(Round, project=request.project, pk=round_id)


@allow(Role.RESEARCHER)
def index(request: ProjectRequest) -> HttpResponse:
    rounds = Round.objects.filter(project=request.project).select_related("script").order_by("-created_at")
    rounds = rounds.annotate(invited=Count("sittings"), finished=Count("sittings__finished_at"))
    return render(request, "interviews/index.html", {"rounds": rounds, "scripts": latest_scripts(request.project)})


@allow(Role.RESEARCHER)
def settings(request: ProjectRequest, round_id: UUID | None = None) -> HttpResponse:
    round = round_of(request, round_id) if round_id else Round(project=request.project)
    form, before = RoundForm(submitted(request), round=round), round.forms.first()
    if form.is_valid():
        for name in ("name", "script", "language", *MODEL_FIELDS):
            setattr(round, name, form.cleaned_data[name])
        terms = {name: form.cleaned_data[name] for name in ("wording", "agent_endpoints", "keeps_audio")}
        try:
            after = save_round(round, by=request.user, **terms)
        except UserError as error:
            form.add_error("wording", str(error))
        else:
            again = f" The consent form is now version {after.number}, and everyone will be asked to agree to it."
            messages.success(request, f"{round} is saved.{again if before and after != before else ''}")
            spoken = (round.transcription_model, round.speech_model)
            if local_speech.start_fetching(spoken, project=request.project, by=request.user):
                messages.info(request, "The local speech models are being downloaded. Try your own link first.")
            return redirect("interviews:board" if before else "interviews:invite", request.project.pk, round.pk)
    signed = Counter(round.sittings.values_list("form", flat=True))
    versions = [(version, signed[version.pk]) for version in round.forms.select_related("author")]
    context = {"round": round if before else None, "form": form, "versions": versions}
    return render(request, "interviews/settings.html", context)


@allow(Role.RESEARCHER)
def board(request: ProjectRequest, round_id: UUID) -> HttpResponse:
    round = round_of(request, round_id)
    if request.method == "POST":
        _act(request, round)
        return redirect(round)
    sittings, stage = staged(round), request.GET.get("stage", "")
    if stage in STAGES:
        sittings = sittings.filter(stage=stage)  # type: ignore[misc]
    if sought := clean_text(request.GET.get("q", "")).strip():
        named = Q(stratum__iexact=sought)
        for name in ("name", "email", "code"):
            named |= Q(**{f"participant__{name}__icontains": sought})
        sittings = sittings.filter(named)
    page = Paginator(with_progress(sittings).order_by("participant__number"), PEOPLE_PER_PAGE).get_page(
        request.GET.get("page")
    )
    strata = strata_of(round)
    mishaps = Mishap.objects.filter(turn__sitting__round=round)
    context = {
        "round": round,
        "strata": strata,
        "counts": (counts := sum((stratum.stages for stratum in strata), Counter[str]())),
        "invited": counts.total(),
        "stages": STAGES,
        "page": page,
        "rows": [(sitting, link_of(sitting.participant)) for sitting in page],
        "mishap_count": mishaps.count(),
        "last_mishap": mishaps.first(),
        "failed_mailings": failed_mailings(round),
        "mail_is_set_up": mail_is_set_up(),
    }
    return render(request, "interviews/board.html", context)


def _act(request: ProjectRequest, round: Round) -> None:
    if "remind" in request.POST:
        job = remind(round, by=request.user)
        messages.success(request, f"Sending {counted(job.total if job else 0, 'message')}.")
    elif "open" in request.POST or "close" in request.POST:
        set_open(round, is_open="open" in request.POST)


@allow(Role.RESEARCHER)
def quotas(request: ProjectRequest, round_id: UUID) -> HttpResponse:
    round = round_of(request, round_id)
    initial = [{"stratum": stratum.name, "places": stratum.places} for stratum in strata_of(round)]
    forms = QuotaForms(submitted(request), initial=initial)
    if forms.is_valid():
        places: dict[str, int] = {}
        for form in forms:
            if (count := form.cleaned_data.get("places")) is not None:
                stratum = tidy(form.cleaned_data["stratum"])
                if stratum.casefold() in map(str.casefold, places):
                    form.add_error("stratum", "This stratum is listed twice.")
                places[stratum] = count
        if not any(form.errors for form in forms):
            set_quotas(round, places)
            messages.success(request, "The quotas are saved.")
            return redirect(round)
    return render(request, "interviews/quotas.html", {"round": round, "forms": forms})
