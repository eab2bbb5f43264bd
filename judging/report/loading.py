"""Reading a study into plain values. While it is blind, whatever could lead to the key is left in the database.

That is more than the key itself: an answer's text can be looked up in its run, a statement or a comment may quote it,
and the time that a rating took follows the answer's length.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.db.models import Count, Max, Q, TextField
from django.db.models.functions import Cast, Length

from experiments.instruments.jung_scores import latest_jung_totals
from judging import key
from judging.disclosures import disclosures
from judging.model_judges.notes import model_notes
from judging.models import WRITING, Case, Kind, Packet, Study, Task
from judging.quality import quality_of
from judging.report.data import FIT, GUESS, SIMILARITY, Design, JungScore, Method, Rater, Rating, StudyData
from simulacra_site.errors import UserError
from simulacra_site.text import counted

TEXTS_AT_ONCE = 2000


def why_all_is_withheld(study: Study) -> str:
    """Empty unless the study is blind and every one of its scores could be traced to a method."""
    is_blind = study.status in (Study.Status.OPEN, Study.Status.CLOSED)
    if not is_blind or study.cases.filter(portfolio_count__gt=1).exists():
        return ""
    return (
        "No character in this study is judged under more than one method, so any score is a score by method. "
        "Its ratings and figures stay hidden until you close and unblind it."
    )


def load_study(study: Study, *, with_jung: bool = True) -> StudyData:
    """Without the items' texts, which no figure needs: see `with_texts`."""
    study = Study.objects.select_related("project").get(pk=study.pk)
    if study.opened_at is None:
        raise UserError(f"“{study}” has not been opened, so it has no ratings. Open it on its page.")
    if reason := why_all_is_withheld(study):
        raise UserError(reason)
    is_unblinded = study.status == Study.Status.UNBLINDED
    cases = list(study.cases.filter(answer_count__gt=0).annotate(scenarios=Count("packets", Q(packets__kind="react"))))
    characters = _labels(sorted(cases, key=lambda case: (case.name, case.character_id)))
    arms, quality = key.arms_of(study), quality_of(study)
    judges = {
        judge.pk: Rater(
            judge.pseudonym,
            judge.side,
            judge.model.name if judge.model else "",
            judge.is_shadow,
            judge.excluded_at is not None,
            tuple(quality[judge.pk].warnings) if judge.pk in quality else (),
        )
        for judge in study.judges.exclude(side="").select_related("model")
    }
    methods = {portfolio: arm.label for portfolio, arm in key.reveal(study).arm_of.items()} if is_unblinded else None
    names = {pk: judge.name for pk, judge in judges.items()}
    ratings, notes = _ratings(study, names, characters, methods), []
    if not is_unblinded:
        telling = _of_one_method(study)
        notes = _withheld([each for each in ratings if each.packet_id in telling])
        ratings = [
            replace(each, packet_id=None) for each in ratings if each.task != GUESS and each.packet_id not in telling
        ]
    return StudyData(
        title=str(study),
        is_rehearsal=study.is_rehearsal,
        is_unblinded=is_unblinded,
        design=Design(
            characters=len(cases),
            answers=sum(case.answer_count for case in cases),
            scenarios=max((case.scenarios for case in cases), default=0),
            per_side=study.per_side,
            seed=study.seed,
            pass_mark=study.pass_mark,
            check_percent=study.check_percent,
            repeat_percent=study.repeat_percent,
        ),
        options={kind: study.options(kind) for kind in (FIT, SIMILARITY, GUESS)},
        judges=list(judges.values()),
        methods=[_method(arm) for arm in arms],
        disclosures=[*notes, *disclosures(study), *model_notes(study)],
        jung=list(_jung(study, arms, cases, characters)) if is_unblinded and with_jung else [],
        ratings=ratings,
    )


def with_texts(study: Study, data: StudyData, ratings: Sequence[Rating]) -> list[Rating]:
    """These ratings with what their judges were shown, once the study is unblinded."""
    if not data.is_unblinded:
        return list(ratings)
    packets = Packet.objects.filter(case__study=study, pk__in={each.packet_id for each in ratings})
    texts: dict[str, dict[str, Any]] = {
        str(pk): {
            "situation": content.get("scenario", ""),
            **{part: content.get(part, "") for part in ("statement", "reaction", "answer")},
        }
        | ({"answer": "\n\n".join(each["answer"] for each in content["answers"])} if "answers" in content else {})
        for pk, content in packets.values_list("pk", "content")
    }
    return [replace(each, **own) for each in ratings if (own := texts.get(str(each.packet_id)))]


def each_with_texts(study: Study, data: StudyData, ratings: Sequence[Rating]) -> Iterator[Rating]:
    """As `with_texts`, holding only a few texts at a time."""
    for start in range(0, len(ratings), TEXTS_AT_ONCE):
        yield from with_texts(study, data, ratings[start : start + TEXTS_AT_ONCE])


def longest_text(study: Study, data: StudyData) -> int:
    """No cell of its tidy table is longer. Every answer and scenario is in a portfolio, and all else a judge wrote."""
    portfolios = Packet.objects.filter(case__study=study, kind=Kind.DESCRIBE)
    shown = portfolios.aggregate(most=Max(Length(Cast("content", TextField())), default=0)) if data.is_unblinded else {}
    return max(shown.get("most", 0), len(" ".join(data.disclosures)), *(len(each.text) for each in data.ratings))


def _of_one_method(study: Study) -> set[UUID]:
    """A blind rating names its character and its author. These are the items for which that names the method too."""
    packets = Packet.objects.filter(case__study=study)
    groups = packets.exclude(author=None).values("case", "author").annotate(methods=Count("portfolio", distinct=True))
    alone = set(groups.filter(methods=1).values_list("case", "author"))
    rows = packets.filter(case__in={case for case, _ in alone}).values_list("pk", "case", "author", "repeat_of__author")
    return {pk for pk, case, author, of_original in rows if (case, author or of_original) in alone}


def _withheld(ratings: Sequence[Rating]) -> list[str]:
    return [
        f"Left out of every figure and file until unblinding: {counted(count, 'rating')} about {character}, which "
        "could be traced to one method."
        for character, count in sorted(Counter(each.character for each in ratings).items())
    ]


def _labels(cases: Sequence[Case]) -> dict[UUID, str]:
    """Two characters may have one name, and must not be taken for one."""
    names, seen, labels = Counter(case.name for case in cases), Counter[str](), {}
    for case in cases:
        seen[case.name] += 1
        labels[case.pk] = case.name if names[case.name] == 1 else f"{case.name} ({seen[case.name]})"
    return labels


def _method(arm: key.Arm) -> Method:
    kind, model = (arm.condition.method, arm.condition.model.name) if arm.condition else ("", "")
    return Method(arm.label, kind, model, arm.description)


def _ratings(
    study: Study, judges: dict[UUID, str], characters: dict[UUID, str], methods: dict[UUID, str] | None
) -> list[Rating]:
    # Packets' ids are random, so the items' numbers say nothing; and they are the same before and after unblinding.
    done = Task.objects.filter(judge__study=study).exclude(done_at=None).order_by("packet_id", "judge__number")
    rows = done.values_list(
        *("judge", "kind", "packet", "score", "declined", "set_aside", "seconds", "text", "model_answer__outcome"),
        *(f"packet__{name}" for name in ("case", "purpose", "author", "portfolio", "scenario")),
        named=True,
    )
    items: dict[UUID, int] = {}
    ratings = []
    for row in sorted(rows, key=lambda row: row.kind in WRITING):
        secrets = {}
        if methods is not None:
            portfolio = row.packet if row.kind == Kind.DESCRIBE else row.packet__portfolio
            secrets = {
                "method": methods.get(portfolio, ""),
                "scenario": row.packet__scenario,
                "seconds": row.seconds,
                "text": row.text,
            }
        elif row.kind in WRITING:
            continue
        ratings.append(
            Rating(
                judge=judges[row.judge],
                task=row.kind,
                character=characters[row.packet__case],
                item=items.setdefault(row.packet, len(items) + 1),
                score=row.score,
                purpose=row.packet__purpose,
                outcome=row.model_answer__outcome or ("declined" if row.declined else "answered"),
                set_aside=row.set_aside,
                author=judges.get(row.packet__author, ""),
                packet_id=row.packet,
                **secrets,
            )
        )
    return ratings


def _jung(
    study: Study, arms: Sequence[key.Arm], cases: Sequence[Case], characters: dict[UUID, str]
) -> Iterator[JungScore]:
    """Only a test of the same version of the character, by the same method and model, is of the same simulacrum."""
    conditions = [(arm.label, arm.condition) for arm in arms if arm.condition]
    versions = [case.version_id for case in cases]
    by_model = {
        model: latest_jung_totals(study.project, versions, model_id=model)
        for model in {condition.model_id for _, condition in conditions}
    }
    for label, condition in conditions:
        for case in sorted(cases, key=lambda each: characters[each.pk]):
            if found := by_model[condition.model_id].get((case.version_id, condition.method)):
                yield JungScore(characters[case.pk], label, tau=found[0], run=str(found[1]))
