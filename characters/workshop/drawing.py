"""Drawing profiles from pools by seed (Xie et al., Human Simulacra). Needs no model and no database."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from random import Random
from typing import Any

from characters.content import FUNCTIONS, TRAITS_PER_RANK, Attributes, Profile
from characters.workshop.pool_data import Pools
from simulacra_site.errors import UserError
from simulacra_site.text import clean_text

YOUNGEST, OLDEST = 20, 55
AGE_LIMITS = (10, 110)
# Without a 29 February, so that each of its days is in every year.
COMMON_YEAR = 2001
PERCEIVING = tuple(function for function in FUNCTIONS if function[0] in "SN")
JUDGING = tuple(function for function in FUNCTIONS if function[0] in "TF")
PINS = ("age", "gender", "occupation", "family", "education", "hobby", "short_term_goal", "long_term_goal", "dominant")

Pins = Mapping[str, str]


def read_pins(given: Pins) -> dict[str, str]:
    """A pinned value need not be in the pools."""
    pins = {name: " ".join(clean_text(value).split()) for name, value in given.items() if value.strip()}
    if unknown := sorted(set(pins) - set(PINS)):
        raise UserError(f"“{unknown[0]}” cannot be pinned. These can: {', '.join(PINS)}.")
    if "dominant" in pins:
        pins["dominant"] = pins["dominant"].capitalize()
        if pins["dominant"] not in PERCEIVING:
            raise UserError(f"The dominant function is a perceiving one: {', '.join(PERCEIVING)}.")
    _age_range(pins)
    return pins


def draw_profiles(pools: Pools, *, count: int, seed: int, pins: Pins, today: date) -> Iterator[Profile]:
    """A longer draw begins with the shorter one. Names repeat only once the pools run short of them."""
    taken: set[str] = set()
    for position in range(count):
        random = Random(f"{seed} {position}")
        profile = draw_profile(pools, draw_attributes(pools, random, pins), random, pins, today)
        for _ in range(20):
            if profile.name not in taken:
                break
            profile = profile.model_copy(update={"name": draw_name(pools, profile.gender, random)})
        taken.add(profile.name)
        yield profile


def draw_attributes(pools: Pools, random: Random, pins: Pins) -> Attributes:
    drawn: dict[str, Any] = {
        "gender": random.choice(pools.genders),
        "occupation": random.choice(pools.occupations),
        "family": random.choice(pools.families),
        "education": random.choice(pools.education),
        "long_term_goal": random.choice(pools.long_term_goals),
    }
    return Attributes(
        **{name: pins.get(name, value) for name, value in drawn.items()},
        hobbies=_three(pools.hobbies, pins.get("hobby"), random),
        short_term_goals=_three(pools.short_term_goals, pins.get("short_term_goal"), random),
        age=random.randint(*_age_range(pins)),
    )


def draw_profile(pools: Pools, attributes: Attributes, random: Random, pins: Pins, today: date) -> Profile:
    ranking = draw_ranking(random, pins.get("dominant"))
    return Profile(
        **attributes.model_dump(),
        ranking=ranking,
        traits=draw_traits(pools, ranking, random),
        name=draw_name(pools, attributes.gender, random),
        birth_date=draw_birth_date(attributes.age, random, today),
    )


def draw_ranking(random: Random, dominant: str | None = None) -> list[str]:
    first, second = dominant or random.choice(PERCEIVING), random.choice(JUDGING)
    rest = [function for function in FUNCTIONS if function not in (first, second)]
    return [first, second, *random.sample(rest, len(rest))]


def draw_traits(pools: Pools, ranking: Sequence[str], random: Random) -> list[str]:
    return [
        trait
        for rank, function in enumerate(ranking)
        for trait in random.sample(pools.traits[function][rank], TRAITS_PER_RANK[rank])
    ]


def draw_name(pools: Pools, gender: str, random: Random) -> str:
    fitting = next((names for key, names in pools.given_names.items() if key.casefold() == gender.casefold()), None)
    given = fitting or sorted({name for names in pools.given_names.values() for name in names})
    return f"{random.choice(given)} {random.choice(pools.family_names)}"


def draw_birth_date(age: int, random: Random, today: date) -> str:
    """The birthday follows from `random` alone, so a seed keeps it. The year is what makes them `age` today."""
    birthday = date(COMMON_YEAR, 1, 1) + timedelta(days=random.randrange(365))
    is_still_to_come = (birthday.month, birthday.day) > (today.month, today.day)
    return birthday.replace(year=today.year - age - is_still_to_come).isoformat()


def _three(pool: Sequence[str], pinned: str | None, random: Random) -> list[str]:
    drawn = random.sample(pool, 3)
    return [pinned, *(entry for entry in drawn if entry != pinned)][:3] if pinned else drawn


def _age_range(pins: Pins) -> tuple[int, int]:
    if "age" not in pins:
        return YOUNGEST, OLDEST
    ends = [end.strip() for end in pins["age"].replace("–", "-").replace("to", "-").split("-")]
    low, high = AGE_LIMITS
    if len(ends) > 2 or not all(end.isdecimal() and len(end) < 4 for end in ends):
        raise UserError("Give the age as a number, such as 34, or a range, such as 30-39.")
    if not low <= int(ends[0]) <= int(ends[-1]) <= high:
        raise UserError(f"An age lies between {low} and {high}, and a range starts with the lower one.")
    return int(ends[0]), int(ends[-1])
