"""Browsing and searching a character's memories."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from characters.content import Memory
from characters.models import CharacterVersion
from characters.versions import current_versions
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Role, Sighting
from simulacra_site.text import whole_number


def matching(memories: list[Memory], words: str) -> list[tuple[int, Memory]]:
    """Those that hold any of the words, those that hold most first."""
    wanted = set(words.casefold().split()[:20])

    def hits(memory: Memory) -> int:
        text = f"{memory.summary} {memory.content} {memory.thinking} {memory.emotion}".casefold()
        return sum(word in text for word in wanted)

    ranked = sorted(enumerate(memories), key=lambda numbered: -hits(numbered[1]))
    return [(position, memory) for position, memory in ranked if not wanted or hits(memory)]


@allow(Role.RESEARCHER, Role.REVIEWER)
def memories(request: ProjectRequest, character_id: UUID) -> HttpResponse:
    version = get_object_or_404(current_versions(request.project), character_id=character_id)
    if wanted := request.GET.get("version"):
        version = get_object_or_404(CharacterVersion, character_id=character_id, number=whole_number(wanted) or 0)
    record_sightings(user=request.user, project=request.project, kind=Sighting.Kind.CHARACTER, targets=[character_id])
    words = request.GET.get("q", "")
    context = {"version": version, "words": words, "memories": matching(version.content.memories, words)}
    return render(request, "simulation/memories.html", context)
