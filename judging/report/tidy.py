"""All of a study's ratings as one tidy table, a row each, with judges under pseudonyms; and the way back from it."""

import re
from collections.abc import Iterable, Iterator, Mapping

from judging.report.data import GUESS, Counting, Rating, StudyData

COLUMNS = {
    "item": "What was judged. Rows with one number are ratings of one item. The numbers are in random order, "
    "and change while the study is open.",
    "task": "fit (description matching), similarity, guess, or the writing tasks describe and react.",
    "character": "Whom the item is about.",
    "method": "The method that gave the answers. Empty for reactions, attention checks and hidden repeats.",
    "scenario": "Its number among the character's scenarios.",
    "judge": "The judge's pseudonym.",
    "side": "observer or reader.",
    "labelled_by": "person, or model for a model-labelled rating.",
    "model": "The model that judged.",
    "score": "A place on the task's scale, from 1. For a guess, a place among the options.",
    "score_label": "What that place is called.",
    "counted": "1 if the rating is in the panel's scores and agreement.",
    "why_not_counted": "Why it is not.",
    "purpose": "real, check (an attention check) or repeat (a hidden repeat).",
    "outcome": "answered; declined by a person; or what made a model's answer unusable.",
    "set_aside": "1 if its judge left the seat unfinished.",
    "author": "The judge who wrote the statement or the reaction that was scored.",
    "disclosures_on_judge": "Waived conflicts, an exclusion, and whatever else the report discloses of this judge.",
    "seconds": "How long the judge took.",
    "text": "What the judge wrote: statements, a reaction, a comment, or why they declined.",
    "situation": "The scenario as it was shown.",
    "statement": "The observer's statement that was scored.",
    "reaction": "The reader's reaction that was compared.",
    "answer": "The simulacrum's answer as it was shown; in a describe task, all of them.",
}
_ONCE_UNBLINDED = {"method", "scenario", "seconds", "text", "situation", "statement", "reaction", "answer"}


def tidy_columns(data: StudyData) -> list[str]:
    return [name for name in COLUMNS if data.is_unblinded or name not in _ONCE_UNBLINDED]


def why_not_counted(data: StudyData, rating: Rating, counting: Counting = Counting.USUAL) -> str:
    """Why it is in no score or ICC of the panel's."""
    apart = "a shadow’s" if data.judge[rating.judge].is_shadow else "a guess" if rating.task == GUESS else ""
    return data.why_not_counted(rating, counting) or apart


def tidy_rows(
    data: StudyData, ratings: Iterable[Rating], counting: Counting = Counting.USUAL
) -> Iterator[list[object]]:
    columns = tidy_columns(data)
    about = {
        judge.name: " ".join(note for note in data.disclosures if re.search(rf"\b{re.escape(judge.name)}\b", note))
        for judge in data.judges
    }
    for rating in ratings:
        judge, why_not = data.judge[rating.judge], why_not_counted(data, rating, counting)
        derived = {
            "side": judge.side,
            "labelled_by": "model" if judge.model else "person",
            "model": judge.model,
            "score_label": data.options[rating.task][rating.score - 1] if rating.score else "",
            "counted": int(not why_not),
            "why_not_counted": why_not,
            "set_aside": int(rating.set_aside),
            "disclosures_on_judge": about[rating.judge],
        }
        yield [derived[name] if name in derived else getattr(rating, name) for name in columns]


def rating_from(row: Mapping[str, str]) -> Rating:
    """Raises KeyError or ValueError for a row that `tidy_rows` did not write."""
    return Rating(
        judge=row["judge"],
        task=row["task"],
        character=row["character"],
        item=int(row["item"]),
        score=int(row["score"]) if row["score"] else None,
        purpose=row["purpose"],
        outcome=row["outcome"],
        set_aside=bool(int(row["set_aside"])),
        author=row["author"],
        method=row.get("method", ""),
        scenario=int(row["scenario"]) if row.get("scenario") else None,
        seconds=float(row["seconds"]) if row.get("seconds") else None,
        text=row.get("text", ""),
        situation=row.get("situation", ""),
        statement=row.get("statement", ""),
        reaction=row.get("reaction", ""),
        answer=row.get("answer", ""),
    )
