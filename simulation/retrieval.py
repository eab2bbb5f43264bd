"""Finding the memories and story chunks nearest a stimulus. Ties go to the earlier one, so results repeat."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Hashable, Sequence
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from django.contrib.postgres.search import SearchQuery, SearchRank, SearchVector
from django.db.models import QuerySet
from pgvector.django import CosineDistance

from characters.models import CharacterVersion
from simulacra_site.llm.client import Client
from simulacra_site.llm.models import LanguageModel
from simulation.chunks import story_chunks
from simulation.models import Vector
from simulation.people.once import alone, digest_of
from simulation.stimuli import Recalled

# Reciprocal rank fusion (Cormack, Clarke and Büttcher 2009), with their constant.
FUSION_CONSTANT = 60
FUSION_DEPTH = 20
# Room for the route and the vector of every question of the longest instrument.
MOST_KEPT = 1500

Made = TypeVar("Made")


class Indexer:
    """What the items of one job share, so that each vector, note and route is made once."""

    def __init__(self) -> None:
        self._made: dict[Hashable, Any] = {}
        self._making: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    async def once(self, key: Hashable, make: Callable[[], Awaitable[Made]]) -> Made:
        """The first item that wants it makes it, and the others wait. The latest used are kept."""
        async with self._making.setdefault(key, asyncio.Lock()):
            made = self._made[key] = self._made.pop(key) if key in self._made else await make()
        if len(self._made) > MOST_KEPT:
            del self._made[next(iter(self._made))]
        return cast(Made, made)

    async def ensure(self, client: Client, version: CharacterVersion, model: LanguageModel, kind: str) -> None:
        """Embeds a character's texts when they are first needed."""
        digest = digest_of("vectors", version.pk, model.pk, kind)

        async def index() -> None:
            async with alone(digest, client):
                if not await vectors_of(version, model, kind).aexists():
                    vectors = await embedded(client, version, model, kind)
                    # One transaction, so a character is indexed wholly or not at all.
                    await Vector.objects.abulk_create(vectors, ignore_conflicts=True)

        await self.once(digest, index)


async def embedded(client: Client, version: CharacterVersion, model: LanguageModel, kind: str) -> list[Vector]:
    texts: Sequence[tuple[str, int | None]]
    if kind == Vector.Kind.STORY:
        texts = story_chunks(version.content.story)
    else:
        texts = [
            (f"{each.summary} {each.content}", min(each.paragraphs, default=None)) for each in version.content.memories
        ]
    embeddings = await client.embed(f"index {kind}", model, [text for text, _ in texts])
    return [
        Vector(
            version=version,
            model=model,
            kind=kind,
            position=position,
            paragraph=paragraph,
            text=text,
            embedding=embedding,
            subjects=[version.character_id],
        )
        for position, ((text, paragraph), embedding) in enumerate(zip(texts, embeddings, strict=True))
    ]


def vectors_of(version: CharacterVersion, model: LanguageModel, kind: str) -> QuerySet[Vector]:
    return Vector.objects.filter(version=version, model=model, kind=kind)


def nearest(
    version: CharacterVersion, model: LanguageModel, kind: str, query: list[float], count: int, *, words: str = ""
) -> list[Recalled]:
    """Given `words`, the order by meaning is fused with PostgreSQL's full-text order."""
    vectors = vectors_of(version, model, kind)
    ranked = vectors.annotate(distance=CosineDistance("embedding", query)).order_by("distance", "position")
    columns = ranked.values_list("position", "paragraph", "text", "distance")
    rows = list(columns if words else columns[:count])
    if words:
        fused: dict[int, float] = defaultdict(float)
        for order in ([row[0] for row in rows[:FUSION_DEPTH]], _by_words(vectors, words)):
            for rank, position in enumerate(order, start=1):
                fused[position] += 1 / (FUSION_CONSTANT + rank)
        rows = sorted(rows, key=lambda row: -fused[row[0]])[:count]
    return [
        recalled_memory(version, position, 1 - distance)
        if kind == Vector.Kind.MEMORY
        else Recalled("story", position, text, paragraph=paragraph, score=1 - distance)
        for position, paragraph, text, distance in rows
    ]


def recalled_memory(version: CharacterVersion, position: int, score: float | None = None) -> Recalled:
    memory = version.content.memories[position]
    paragraph = min(memory.paragraphs, default=None)
    return Recalled("memory", position, memory.content, memory.thinking, memory.emotion, paragraph, score)


def _by_words(vectors: QuerySet[Vector], words: str) -> list[int]:
    any_word = " or ".join(re.findall(r"[^\W_]{2,40}", words)[:200])
    document = SearchVector("text", config="english")
    query = SearchQuery(any_word, config="english", search_type="websearch")
    matches = vectors.annotate(document=document, rank=SearchRank(document, query)).filter(document=query)
    return list(matches.order_by("-rank", "position").values_list("position", flat=True)[:FUSION_DEPTH])
