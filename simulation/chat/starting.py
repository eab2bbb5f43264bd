"""The page that lists, searches and starts conversations."""

from django import forms
from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render

from characters.versions import current_versions
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.models import Project, Role
from simulacra_site.errors import UserError
from simulacra_site.pages.forms import submitted
from simulacra_site.text import clean_text
from simulation.chat.conversations import start_chosen
from simulation.forms import SetupForm
from simulation.models import Conversation, Utterance
from simulation.subjects import CHARACTER, PERSON


class StartForm(SetupForm):
    topic = forms.CharField(required=False, max_length=2000, help_text="Only for a focus group.")


def search_conversations(project: Project, words: str) -> QuerySet[Conversation]:
    conversations = project.conversations.select_related("started_by").order_by("-created_at")
    for word in clean_text(words).split()[:10]:
        said = Utterance.objects.filter(
            Q(text__icontains=word) | Q(turn__stimulus__icontains=word),
            turn__conversation=OuterRef("pk"),
            is_current=True,
        )
        conversations = conversations.filter(Q(title__icontains=word) | Exists(said))
    return conversations.annotate(turn_count=Count("turns"))


@allow(Role.RESEARCHER)
def index(request: ProjectRequest) -> HttpResponse:
    versions = list(current_versions(request.project))
    wanted = [each.pk for each in versions if str(each.character_id) == request.GET.get("character")]
    person = request.GET.get("participant", "")
    method = request.GET.get("method") or ("macm" if versions and not person else "interview")
    initial = {"characters": wanted, "participants": person, "methods": [method]}
    form = StartForm(submitted(request), project=request.project, initial=initial, kinds=(CHARACTER, PERSON))
    if form.is_valid():
        try:
            return redirect(_start(request, form))
        except UserError as error:
            form.add_error(None, str(error))
    words = request.GET.get("q", "")
    page = Paginator(search_conversations(request.project, words), 20).get_page(request.GET.get("page"))
    return render(request, "chat/index.html", {"form": form, "versions": versions, "page": page, "words": words})


def _start(request: ProjectRequest, form: StartForm) -> Conversation:
    data = form.cleaned_data
    if not (chosen := [*data["characters"], *data["participants"]]):
        raise UserError(f"Choose at least one character{' or participant' * form.offers_people}.")
    return start_chosen(
        project=request.project, by=request.user, chosen=chosen, setups=form.setups(), topic=data["topic"]
    )
