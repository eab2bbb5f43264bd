"""The ratings behind a number: what a cell's link asks for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from judging.report.data import GUESS, TASKS, Counting, Rating, StudyData
from simulacra_site.errors import UserError
from simulacra_site.stats.grouping import grouped

# Each keeps the ratings whose field of that name has one of the values given.
FILTERS = ("task", "method", "character", "judge", "item")
Query = Mapping[str, Sequence[str]]
_TASK_NAMES = {**TASKS, GUESS: "Guessing the source"}


@dataclass(frozen=True)
class Behind:
    ratings: list[Rating]
    # What was asked for, in words.
    conditions: list[str]


def ratings_for(data: StudyData, counting: Counting, query: Query) -> Behind:
    """`pair` keeps two judges' ratings of the items that both scored; `beside`, all ratings of one judge's items."""
    if query.get("method") and not data.is_unblinded:
        raise UserError("Ratings by method stay hidden until the study is closed and unblinded.")
    ratings = _starting_with(data, counting, query)
    for name in FILTERS:
        if wanted := set(query.get(name, ())):
            ratings = [each for each in ratings if str(getattr(each, name)) in wanted]
    without, pair = set(query.get("without", ())), set(query.get("pair", ()))
    ratings = [each for each in ratings if each.character not in without and (not pair or each.judge in pair)]
    if needed := pair or set(query.get("beside", ())):
        shared = (own for own in grouped(ratings, lambda each: each.item).values() if len(own) > 1)
        ratings = [rating for own in shared if needed <= {each.judge for each in own} for rating in own]
    return Behind(sorted(ratings, key=lambda each: each.item), list(_in_words(query)))


def _starting_with(data: StudyData, counting: Counting, query: Query) -> list[Rating]:
    if "all" in query.get("show", ()):
        return data.ratings
    if "unusable" in query.get("show", ()):
        return [each for each in data.ratings if each.outcome != "answered" and each.purpose == "real"]
    shadows = [rating for name in query.get("shadow", ())[:1] for rating in data.counted(counting, shadow=name)]
    panel = data.counted(counting) if not query.get("shadow") or query.get("beside") else []
    return [each for each in (*panel, *shadows) if each.task in TASKS or GUESS in query.get("task", ())]


def _in_words(query: Query) -> Iterator[str]:
    shown = {"all": "Everything, counted or not", "unusable": "Declined tasks and unusable answers"}
    yield from (shown[each] for each in query.get("show", ()) if each in shown)
    yield from (_TASK_NAMES.get(each, each) for each in query.get("task", ()))
    phrases = {
        "method": "Under {}",
        "character": "About {}",
        "without": "Not about {}",
        "judge": "By {}",
        "shadow": "Model-labelled by {}",
        "pair": "Items that both {} scored",
        "beside": "Items that {} scored with others",
        "item": "Item {}",
    }
    yield from (phrase.format(" and ".join(query[name])) for name, phrase in phrases.items() if query.get(name))
