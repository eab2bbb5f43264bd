"""A draw's candidates beside the project's cast, ranked, with the balance that a choice of them would give."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from django.db.models import F

from characters.content import Profile
from characters.versions import current_versions
from characters.workshop import balance
from characters.workshop.models import Candidate, Draw, Stage
from characters.workshop.passages import Passage, load
from characters.workshop.shapes import DRAWN, read_facts
from simulacra_site.accounts.models import Project

MOST_NAMED = 3


@dataclass(frozen=True)
class Line:
    candidate: Candidate
    character_id: UUID | None
    is_chosen: bool
    alike: list[str]
    more_alike: int


def cast_of(project: Project) -> dict[UUID, Profile]:
    """Everyone sealed, and everyone on the way who has not been set aside."""
    stages = Stage.objects.filter(
        draft__character__project=project,
        draft__character__current_version=None,
        draft__is_set_aside=False,
        kind__in=DRAWN,
        current_revision__isnull=False,
    )
    first, passages = {}, defaultdict[UUID, list[Passage]](list)
    for draft_id, drawn, data in stages.values_list("draft", "draft__first_profile", "current_revision__data"):
        first[draft_id] = drawn
        passages[draft_id] += load(data)
    sealed = current_versions(project).values_list("character", "data__profile")
    return {
        **{key: Profile(**drawn | read_facts(passages[key])) for key, drawn in first.items()},
        **{key: Profile(**profile) for key, profile in sealed},
    }


class Board:
    def __init__(self, draw: Draw, *, with_cast: bool) -> None:
        """Without the cast, only this draw's candidates count, those already taken among them."""
        self.candidates = list(draw.candidates.order_by(F("plausibility").desc(nulls_last=True), "position"))
        self.taken = dict(draw.candidates.filter(draft__isnull=False).values_list("pk", "draft"))
        self.free = [each for each in self.candidates if each.pk not in self.taken]
        own = set(self.taken.values())
        self.cast = {key: each for key, each in cast_of(draw.project).items() if with_cast or key in own}
        self.pins = draw.pins

    @property
    def tied_at(self) -> int | None:
        """The one rating that a model gave them all, as a weak one does."""
        ratings = [each.plausibility for each in self.candidates if each.plausibility]
        return ratings[0] if len(ratings) > 1 and len(set(ratings)) == 1 else None

    def suggest(self, count: int) -> set[UUID]:
        if not self.free:
            return set()
        places = balance.suggest(
            [each.profile for each in self.free],
            [each.plausibility for each in self.free],
            count=count,
            cast=list(self.cast.values()),
            pins=self.pins,
        )
        return {self.free[place].pk for place in places}

    def tallies(self, chosen: Collection[UUID]) -> list[balance.Tally]:
        cast = [*self.cast.values(), *(each.profile for each in self.free if each.pk in chosen)]
        return balance.tally(cast, [each.profile for each in self.free])

    @cached_property
    def _alike(self) -> dict[UUID, list[str]]:
        if not self.free:
            return {}
        profiles = [*(each.profile for each in self.free), *self.cast.values()]
        rows = zip(self.free, balance.near_duplicates(profiles, self.pins, first=len(self.free)), strict=True)
        return {candidate.pk: [profiles[other].name for other in row.nonzero()[0]] for candidate, row in rows}

    def lines(self, chosen: Collection[UUID]) -> list[Line]:
        alike = {each.pk: self._alike.get(each.pk, []) for each in self.candidates}
        return [
            Line(
                candidate=each,
                character_id=self.taken.get(each.pk),
                is_chosen=each.pk in chosen,
                alike=alike[each.pk][:MOST_NAMED],
                more_alike=len(alike[each.pk][MOST_NAMED:]),
            )
            for each in self.candidates
        ]
