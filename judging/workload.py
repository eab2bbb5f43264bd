"""How much work a study is for each judge: an estimate before it opens, and their progress after."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from judging.models import Judge, Kind, Packet, Seat, Side, Study
from judging.prepared import Prepared
from judging.wording import SCORES, WRITES

# Assumptions, not measurements. A judge's own pace takes over once they have done a few tasks of a kind.
WORDS_A_MINUTE = 240
USUAL_SECONDS: dict[str, float] = {
    Kind.DESCRIBE: 300,
    Kind.REACT: 150,
    Kind.FIT: 15,
    Kind.SIMILARITY: 50,
    Kind.GUESS: 35,
}
BRIEFING_SECONDS = 300
TEST_SECONDS = 300
_ENOUGH_FOR_A_PACE = 3


@dataclass(frozen=True)
class Workload:
    characters: int
    writing: int
    scoring: int
    seconds: float


@dataclass(frozen=True)
class Progress:
    """`to_come` estimates what colleagues' writing will add."""

    done: int
    to_do: int
    to_come: int
    seconds_left: float
    has_scored: bool = False

    @property
    def total(self) -> int:
        return self.done + self.to_do + self.to_come


def usual_statements(study: Study) -> int:
    return study.fewest_statements + 2


def estimate(study: Study, portfolios: Iterable[Packet], scenarios: Iterable[Packet]) -> dict[UUID, Workload]:
    """By judge, from the packets that opening would make."""
    per_case: dict[UUID, Counter[str]] = defaultdict(Counter)
    for portfolio in portfolios:
        per_case[portfolio.case_id].update(
            {Kind.DESCRIBE: 1, Kind.FIT: usual_statements(study), Kind.SIMILARITY: len(portfolio.content["answers"])}
        )
    for scenario in scenarios:
        per_case[scenario.case_id][Kind.REACT] += 1
    held = defaultdict(list)
    seats = Seat.objects.filter(case__study=study, case__in=list(per_case)).exclude(judge=None)
    for judge, side, case, words in seats.values_list("judge", "side", "case", "case__version__story_words"):
        held[judge, side].append((per_case[case], words))
    loads = {}
    for (judge, side), cases in held.items():
        writes, scores = WRITES[side], SCORES[side]
        writing = sum(counts[writes] for counts, _ in cases)
        scoring = study.per_side * sum(_with_extras(counts[scores], study) for counts, _ in cases)
        seconds = BRIEFING_SECONDS + writing * USUAL_SECONDS[writes] + scoring * USUAL_SECONDS[scores]
        if side == Side.READER:
            seconds += sum(_reading_seconds(study, 1, words) for _, words in cases)
        else:
            scoring, seconds = scoring + study.guesses, seconds + study.guesses * USUAL_SECONDS[Kind.GUESS]
        loads[judge] = Workload(len(cases), writing, scoring, seconds)
    return loads


_PROGRESS = Prepared("""
    SELECT kind, count(done_at), count(*) - count(done_at), avg(least(seconds, 900)) FILTER (WHERE seconds > 0)
    FROM judging_task WHERE judge_id = %(judge)s AND NOT set_aside GROUP BY kind
    UNION ALL
    SELECT 'to come', sum(judged.portfolio_count), sum(judged.answer_count), NULL
    FROM judging_seat own JOIN judging_case judged ON judged.id = own.case_id
    JOIN judging_seat theirs ON theirs.case_id = own.case_id AND theirs.side <> own.side
    WHERE own.judge_id = %(judge)s AND theirs.handed_in_at IS NULL AND NOT theirs.is_shadow
    UNION ALL
    SELECT 'to read', count(*), sum(version.story_words), NULL
    FROM judging_seat own JOIN judging_case judged ON judged.id = own.case_id
    JOIN characters_characterversion version ON version.id = judged.version_id
    WHERE own.judge_id = %(judge)s AND own.side = 'reader' AND own.qualified_at IS NULL
""")


def progress_of(judge: Judge) -> Progress:
    study = judge.study
    rows = {kind: (first or 0, second or 0, pace) for kind, first, second, pace in _PROGRESS.rows(judge=judge.pk)}
    portfolios, answers, _ = rows.pop("to come")
    stories, words, _ = rows.pop("to read")
    to_come = _with_extras(answers if judge.side == Side.OBSERVER else portfolios * usual_statements(study), study)
    paces = USUAL_SECONDS | {kind: row[2] for kind, row in rows.items() if row[0] >= _ENOUGH_FOR_A_PACE and row[2]}
    seconds = sum(to_do * paces[kind] for kind, (_, to_do, _) in rows.items()) + _reading_seconds(study, stories, words)
    if to_come:
        seconds += to_come * paces[SCORES[judge.side]]
    done, to_do = (sum(row[column] for row in rows.values()) for column in (0, 1))
    has_scored = any(rows[kind][0] for kind in SCORES.values() if kind in rows)
    return Progress(done, to_do, to_come, seconds, has_scored)


def _with_extras(count: int, study: Study) -> int:
    return count + math.ceil(count * study.check_percent / 100) + math.ceil(count * study.repeat_percent / 100)


def _reading_seconds(study: Study, stories: int, words: int) -> float:
    return 60 * words / WORDS_A_MINUTE + (stories * TEST_SECONDS if study.pass_mark else 0)
