"""Drawing candidates, choosing among them on a board, and entering a character by hand."""

from urllib.parse import urlencode
from uuid import UUID

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from characters.workshop.board import Board
from characters.workshop.drafts import draw_candidates, draw_character, enter_character, take_candidates
from characters.workshop.forms import BoardForm, DrawForm, PinsForm, ProfileForm, RoundsForm
from characters.workshop.models import Draw
from characters.workshop.pool_versions import current_pools
from characters.workshop.views.finding import as_id, sight
from characters.workshop.writing.plausibility import rank_candidates
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.models import Role
from simulacra_site.llm.models import LanguageModel
from simulacra_site.pages.forms import submitted
from simulacra_site.text import counted

EARLIER_BOARDS = 20


@allow(Role.RESEARCHER)
def draw(request: ProjectRequest) -> HttpResponse:
    data, project = submitted(request), request.project
    form, rounds, pins = DrawForm(data), RoundsForm(data), PinsForm(data, pools=current_pools(project))
    if form.is_valid() and rounds.is_valid() and pins.is_valid():
        count, seed = form.cleaned_data["count"], form.cleaned_data["seed"]
        if count == 1:
            draft = draw_character(project=project, by=request.user, seed=seed, pins=pins.pins, **rounds.cleaned_data)
            return redirect(draft.stages.earliest("kind"))
        drawn = draw_candidates(project=project, by=request.user, count=count, seed=seed, pins=pins.pins)
        return redirect(f"{drawn.get_absolute_url()}?{urlencode(rounds.cleaned_data)}")
    draws = (
        Draw.objects.filter(project=project)
        .annotate(size=Count("candidates"), free=Count("candidates", filter=Q(candidates__draft=None)))
        .filter(free__gt=0)
        .select_related("created_by")
        .order_by("-created_at")
    )
    context = {"form": form, "rounds": rounds, "pins": pins, "draws": draws[:EARLIER_BOARDS]}
    return render(request, "workshop/draw.html", context)


@allow(Role.RESEARCHER)
def board(request: ProjectRequest, draw_id: UUID) -> HttpResponse:
    draw = get_object_or_404(Draw, pk=draw_id, project=request.project)
    data, action = submitted(request), request.POST.get("action")
    form, rounds = BoardForm(data, among=draw.candidates.count()), RoundsForm(data, initial=request.GET.dict())
    chosen = {as_id(text) for text in request.POST.getlist("chosen")}
    if action == "rank":
        rank_candidates(draw=draw, by=request.user)
        return redirect(request.get_full_path())
    if action == "take" and not chosen:
        messages.error(request, "Tick the candidates that you want, or have some suggested.")
    elif action == "take" and rounds.is_valid():
        drafts = take_candidates(draw=draw, chosen=list(chosen), by=request.user, **rounds.cleaned_data)
        messages.success(request, f"{counted(len(drafts), 'character')} went to the inbox.")
        return redirect("workshop:index", request.project.pk)
    shown = Board(draw, with_cast=data is None or "with_cast" in data)
    sight(request, *(candidate.pk for candidate in shown.candidates))
    if action == "suggest" and form.is_valid():
        chosen = shown.suggest(form.cleaned_data["size"] or form.fields["size"].initial)
    context = {"tallies": shown.tallies(chosen), "chosen_count": len(chosen), "cast_count": len(shown.cast)}
    if request.headers.get("HX-Request"):
        return render(request, "workshop/balance.html", context)
    ranker = LanguageModel.objects.filter(pk=draw.job.arguments["model"]).first() if draw.job else None
    unrated = sum(each.plausibility is None for each in shown.candidates)
    page = {"draw": draw, "form": form, "rounds": rounds, "lines": shown.lines(chosen), "tie": shown.tied_at}
    return render(request, "workshop/board.html", {**context, **page, "ranker": ranker, "unrated": unrated})


@allow(Role.RESEARCHER)
def enter(request: ProjectRequest) -> HttpResponse:
    data = submitted(request)
    form, rounds = ProfileForm(data, pools=current_pools(request.project)), RoundsForm(data)
    if form.is_valid() and rounds.is_valid():
        draft = enter_character(project=request.project, by=request.user, profile=form.profile, **rounds.cleaned_data)
        sight(request, draft.pk)
        return redirect(draft.stages.earliest("kind"))
    return render(request, "workshop/enter.html", {"form": form, "rounds": rounds})
