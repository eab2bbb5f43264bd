"""Making a population: filtering the participants, then drawing a sample from each stratum."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from uuid import UUID

from django.db import IntegrityError, transaction

from characters.interviews.models import Member, Participant, Population
from experiments.instruments.base import seeded
from experiments.validation.people import NOT_RECORDED, attributes_in, subgroups_of
from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.models import Project, User
from simulacra_site.errors import UserError
from simulacra_site.text import clean_text, counted, in_natural_order
from simulation.methods.registry import method_named
from simulation.people.finding import present
from simulation.people.fitting import lack
from simulation.subjects import people_as_subjects

Groups = Mapping[UUID, Mapping[str, str]]
Stratum = tuple[str, ...]


@dataclass(frozen=True)
class Recipe:
    # A member is in one of the listed groups of every attribute.
    filters: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Methods that must fit a member.
    methods: Sequence[str] = ()
    # None takes everyone who passes the filters.
    size: int | None = None
    strata: Sequence[str] = ()
    # The same number from each stratum, and not its share.
    equal: bool = False
    seed: int = 1


@dataclass(frozen=True)
class Draw:
    members: list[Participant]
    # For each stratum: how many passed the filters, and how many were drawn.
    strata: dict[Stratum, tuple[int, int]]


def attributes_of(groups: Groups) -> dict[str, dict[str, int]]:
    """Each attribute's groups with their sizes."""
    found = {}
    for name in attributes_in(groups.values()):
        sizes = Counter(own.get(name, NOT_RECORDED) for own in groups.values())
        found[name] = {group: sizes[group] for group in sorted(sizes, key=_group_order)}
    return found


def draw(project: Project, recipe: Recipe) -> Draw:
    """The same participants, recipe and seed give the same members."""
    people, groups = list(present(project)), subgroups_of(present(project))
    if unknown := {*recipe.filters, *recipe.strata} - attributes_of(groups).keys():
        raise UserError(f"The participants are not grouped by “{min(unknown)}”.")
    methods = [method_named(each) for each in recipe.methods]
    strata: dict[Stratum, list[Participant]] = defaultdict(list)
    for participant, subject in zip(people, people_as_subjects(people), strict=True):
        own = defaultdict(lambda: NOT_RECORDED, groups.get(participant.pk, {}))
        passes = all(own[name] in wanted for name, wanted in recipe.filters.items())
        if passes and not any(lack(method, subject) for method in methods):
            strata[tuple(own[name] for name in recipe.strata)].append(participant)
    if not strata:
        raise UserError("Nobody passes those filters. Loosen them.")
    available = {each: len(strata[each]) for each in sorted(strata, key=lambda key: list(map(_group_order, key)))}
    places = (
        available if recipe.size is None else allocate(available, recipe.size, equal=recipe.equal, seed=recipe.seed)
    )
    members = [each for key, count in places.items() for each in seeded(recipe.seed, *key).sample(strata[key], count)]
    return Draw(sorted(members, key=lambda each: each.number), {key: (available[key], places[key]) for key in places})


def allocate(available: Mapping[Stratum, int], size: int, *, equal: bool, seed: int) -> dict[Stratum, int]:
    """By largest remainders (Hamilton's method). The seed settles ties, so that no stratum is always favoured."""
    if size > (everyone := sum(available.values())):
        raise UserError(f"Only {everyone:,} pass the filters, so {size:,} cannot be drawn.")
    if equal:
        each, over = divmod(size, count := len(available))
        smallest = min(available, key=available.__getitem__)
        if over or each > available[smallest]:
            raise UserError(
                f"For equal numbers in {counted(count, 'stratum', 'strata')}, the size must be a multiple of "
                f"{count:,}, and at most {count * available[smallest]:,}, since “{', '.join(smallest)}” has "
                f"{available[smallest]:,}."
            )
        return dict.fromkeys(available, each)
    places = {key: size * number // everyone for key, number in available.items()}
    shuffled = seeded(seed, "ties").sample(list(available), len(available))
    for key in sorted(shuffled, key=lambda key: -(size * available[key] % everyone))[: size - sum(places.values())]:
        places[key] += 1
    return places


def make_population(*, project: Project, name: str, recipe: Recipe, by: User) -> Population:
    if not (name := " ".join(clean_text(name).split())):
        raise UserError("Give the population a name.")
    members = draw(project, recipe).members
    try:
        with transaction.atomic():
            made = Population.objects.create(project=project, name=name, recipe=asdict(recipe), made_by=by)
            # Held, so that nobody is added behind their withdrawal.
            still_here = present(project).filter(pk__in=[each.pk for each in members]).order_by("pk")
            held = still_here.select_for_update(no_key=True).values_list("pk", flat=True)
            Member.objects.bulk_create(Member(population=made, participant_id=pk) for pk in held)
            record_event("population made", project=project, actor=by, target=made.pk)
    except IntegrityError:
        raise UserError(f"There is already a population called “{name}”. Choose another name.") from None
    return made


@transaction.atomic
def delete_population(*, population: Population, by: User) -> None:
    """Runs that took it keep their people and its name."""
    record_event("population deleted", project=population.project, actor=by, target=population.pk)
    population.delete()


def find_population(project: Project, name: str) -> Population:
    if found := project.populations.filter(name__iexact=" ".join(clean_text(name).split())).first():
        return found
    known = ", ".join(f"“{each}”" for each in project.populations.all()[:20])
    advice = f"There are: {known}." if known else "Make one under Agents, in the browser."
    raise UserError(f"There is no population called “{name}”. {advice}")


def _group_order(group: str) -> tuple[bool, bool, list[tuple[int, str]]]:
    return group == NOT_RECORDED, not group.startswith("under "), in_natural_order(group)
