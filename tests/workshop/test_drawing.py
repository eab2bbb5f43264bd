import json
import subprocess
import sys
from collections import Counter
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from click.testing import CliRunner
from dateutil.relativedelta import relativedelta

from characters.published_traits import TraitLookup, comparable
from characters.workshop.balance import DIMENSIONS, near_duplicates, suggest
from characters.workshop.drawing import draw_profiles, read_pins
from characters.workshop.pool_data import shipped_pools
from simulacra_site.cli.draft import draft
from simulacra_site.errors import UserError

TODAY = date(2028, 2, 29)


def draw(count, seed=1, **pins):
    return list(draw_profiles(shipped_pools(), count=count, seed=seed, pins=read_pins(pins), today=TODAY))


def test_a_seed_draws_the_same_people_however_many_are_asked_for():
    assert draw(3) == draw(10)[:3] != draw(3, seed=2)


def test_a_seed_draws_the_same_person_on_any_day_but_for_the_year_that_keeps_their_age():
    days = [date(2027, 12, 1) + timedelta(days=n) for n in range(366)]
    drawn = [next(draw_profiles(shipped_pools(), count=1, seed=2, pins={}, today=day)) for day in days]

    first, *later = dict.fromkeys(profile.birth_date for profile in drawn)
    assert later == [f"{int(first[:4]) + 1}{first[4:]}"]
    for day, profile in zip(days, drawn, strict=True):
        assert relativedelta(day, date.fromisoformat(profile.birth_date)).years == profile.age
        assert profile.model_copy(update={"birth_date": first}) == drawn[0]


def test_profiles_follow_the_published_recipe():
    lookup = TraitLookup(shipped_pools().traits)
    profiles = draw(300)
    for profile in profiles:
        assert relativedelta(TODAY, date.fromisoformat(profile.birth_date)).years == profile.age
        assert profile.ranking[0][0] in "SN" and profile.ranking[1][0] in "TF"
        assert len(set(profile.hobbies)) == len(set(profile.short_term_goals)) == 3
        ranks = Counter(rank for trait in profile.traits for _, rank in lookup.cells[comparable(trait)])
        assert [ranks[rank] for rank in range(8)] == [4, 3, 2, 1, 1, 2, 3, 4]
        assert lookup.derive_ranking(profile.traits).ranking == profile.ranking
    assert {profile.age for profile in profiles} == set(range(20, 56))
    assert len({profile.name for profile in profiles}) == 300


def test_pins_hold_for_everyone():
    for profile in draw(20, age="30-32", occupation="glassblower", hobby="darts", dominant="ni"):
        assert (profile.occupation, profile.hobbies[0], profile.ranking[0]) == ("glassblower", "darts", "Ni")
        assert 30 <= profile.age <= 32 and len(set(profile.hobbies)) == 3


def test_a_name_fits_the_gender_however_that_is_capitalised():
    given = {profile.name.split()[0] for profile in draw(20, gender="Female")}

    assert given <= set(shipped_pools().given_names["female"])


@pytest.mark.parametrize("pins", [{"age": "old"}, {"age": "40-30"}, {"dominant": "Te"}, {"race": "any"}])
def test_a_bad_pin_is_refused(pins):
    with pytest.raises(UserError):
        read_pins(pins)


def test_the_command_draws_without_services(tmp_path, monkeypatch):
    monkeypatch.setenv("SIMULACRA_HOME", str(tmp_path / "home"))
    command = [sys.executable, "-m", "simulacra_site", "draft", "--count", "3", "--seed", "1", "--json"]
    drawn = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert [(each["name"], each["traits"]) for each in drawn] == [(each.name, each.traits) for each in draw(3)]
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize("zone", ["Etc/GMT+12", "Etc/GMT-14"])
def test_the_command_fits_ages_to_the_day_in_the_labs_time_zone(monkeypatch, zone):
    monkeypatch.setenv("SIMULACRA_TIME_ZONE", zone)
    days = [datetime.now(ZoneInfo(zone)).date()]
    drawn = json.loads(CliRunner().invoke(draft, ["--count", "2000", "--seed", "1", "--json"]).stdout)
    days.append(datetime.now(ZoneInfo(zone)).date())

    births = [(date.fromisoformat(each["birth_date"]), each["age"]) for each in drawn]
    assert any(all(relativedelta(day, born).years == age for born, age in births) for day in days)


def test_near_duplicates_are_found_but_pins_do_not_make_them():
    pins = {"age": "30", "gender": "Male", "occupation": "cook", "family": "small", "education": "none", "hobby": "go"}
    first, second = draw(2, **pins, dominant="Se")
    twin = first.model_copy(update={"name": "Another Name", "long_term_goal": "another goal"})
    alike = near_duplicates([first, second, twin], pins={**pins, "dominant": "Se"})
    assert (near_duplicates([first, second, twin], pins={**pins, "dominant": "Se"}, first=2) == alike[:2]).all()
    assert alike.tolist() == [[False, False, True], [False, False, False], [True, False, False]]


def test_the_suggested_cast_is_balanced():
    candidates = draw(100)
    cast = [candidates[place] for place in suggest(candidates, [None] * 100, count=12)]
    for name in ("Age", "Gender", "Dominant function"):
        counts = Counter(map(DIMENSIONS[name], cast))
        assert len(counts) == len(set(map(DIMENSIONS[name], candidates)))
        assert max(counts.values()) - min(counts.values()) <= 2
    assert len({profile.occupation for profile in cast}) == 12


def test_the_suggestion_passes_over_the_implausible_and_those_like_the_cast():
    candidates = draw(40)
    chosen = suggest(candidates, [1] * 20 + [10] * 20, count=5, cast=candidates[20:22])
    assert min(chosen) >= 22
