"""What model judges would take before they start: calls, and a range for cost."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db import transaction

from experiments.estimates import FEWEST_INPUT_SHARE
from judging.draft_summary import OfDraft
from judging.model_judges import asking
from judging.model_judges.seating import open_rehearsal
from judging.model_judges.work import waiting_tasks
from judging.models import Kind, Packet, Side, Study
from judging.seats import unwritten_seats
from simulacra_site.accounts.models import User
from simulacra_site.errors import UserError
from simulacra_site.llm.adaptations import MAX_COMPLETION_TOKENS, REASONING_TOKENS
from simulacra_site.llm.models import LanguageModel
from simulacra_site.llm.prompts import estimate_tokens

FEWEST_OUTPUT_TOKENS = 5
# Stand-ins, of a usual length, for writing that does not exist yet.
_STATEMENT, _REACTION = "word " * 15, "word " * 120

# The model, the character's case, the kind of task, its packet's content, and how many such calls there will be.
Planned = tuple[LanguageModel, UUID, str, dict[str, Any], int]


@dataclass(frozen=True)
class WorkEstimate:
    calls: int
    # None if a model has no prices.
    cost: tuple[Decimal, Decimal] | None
    shortened_stories: int


def estimate_waiting(study: Study) -> WorkEstimate:
    """In a rehearsal, also of the scoring that unfinished writing will lead to."""
    return _estimate(study, [*_waiting(study), *(_scoring_to_come(study) if study.is_rehearsal else ())])


def estimate_rehearsal(*, of: Study, model: LanguageModel, by: User) -> WorkEstimate:
    """From the real prompts of a rehearsal that is opened and then rolled back."""
    with transaction.atomic():
        study = open_rehearsal(of=of, model=model, by=by)
        found = estimate_waiting(study)
        transaction.set_rollback(True)
    return found


class RehearsalEstimate(OfDraft):
    """Its arguments are the ids of a study, a model and whoever asks. Its one part is "page": see `estimate_from`."""

    def title(self) -> str:
        return f"what a rehearsal of study {self.study().number} would take"

    def sources(self) -> list[Any]:
        model = LanguageModel.objects.filter(pk=self.arguments[1]).values()
        return [*super().sources(), list(model), list(model.values_list("endpoint__is_retired"))]

    def work_out(self) -> dict[str, Any]:
        model, by = LanguageModel.objects.get(pk=self.arguments[1]), User.objects.get(pk=self.arguments[2])
        try:
            found = estimate_rehearsal(of=self.study(), model=model, by=by)
        except UserError as error:
            return {"page": {"problem": str(error)}}
        return {"page": {**asdict(found), "cost": found.cost and list(map(str, found.cost))}}


def estimate_from(part: dict[str, Any]) -> WorkEstimate:
    if "problem" in part:
        raise UserError(part["problem"])
    return WorkEstimate(**{**part, "cost": part["cost"] and tuple(map(Decimal, part["cost"]))})


def _waiting(study: Study) -> Iterator[Planned]:
    rows = list(waiting_tasks(study).values_list("judge__model", "packet__case", "kind", "packet__content"))
    models = LanguageModel.objects.select_related("endpoint").in_bulk({row[0] for row in rows})
    return ((models[model], case, kind, content, 1) for model, case, kind, content in rows)


def _scoring_to_come(study: Study) -> Iterator[Planned]:
    """Each seat's writing is scored by each judge opposite, with its share of checks and repeats."""
    portfolios = defaultdict(list)
    for case, content in Packet.objects.filter(case__study=study, kind=Kind.DESCRIBE).values_list("case", "content"):
        portfolios[case].append(content["answers"])
    for seat in unwritten_seats().filter(case__study=study).select_related("judge__model__endpoint"):
        if seat.judge is None or seat.judge.model is None:
            continue
        own = portfolios[seat.case_id]
        if seat.side == Side.OBSERVER:
            kind, items = Kind.FIT, [{"statement": _STATEMENT}] * study.fewest_statements * len(own)
        else:
            kind, items = Kind.SIMILARITY, [{**each, "reaction": _REACTION} for answers in own for each in answers]
        extras = sum(math.ceil(len(items) * percent / 100) for percent in (study.check_percent, study.repeat_percent))
        yield from ((seat.judge.model, seat.case_id, kind, each, study.per_side) for each in items + items[:1] * extras)


def _estimate(study: Study, planned: list[Planned]) -> WorkEstimate:
    read = {(case, model) for model, case, kind, _, _ in planned if kind in asking.READERS_TASKS}
    briefings = asking.readers_briefings(read)
    least = most = Decimal(0)
    for model, case, kind, content, times in planned:
        briefing = briefings[case, model] if kind in asking.READERS_TASKS else asking.OBSERVERS_BRIEFING
        question = asking.question_for(study, kind, content, briefing)
        tokens = min(estimate_tokens(question.messages), model.context_tokens)
        hidden = REASONING_TOKENS if MAX_COMPLETION_TOKENS in model.adaptations else 0
        least += times * (model.cost(int(tokens * FEWEST_INPUT_SHARE), FEWEST_OUTPUT_TOKENS) or 0)
        most += times * (model.cost(tokens, question.max_tokens + hidden) or 0)
    return WorkEstimate(
        calls=sum(each[-1] for each in planned),
        cost=(least, most) if all(each[0].has_prices for each in planned) else None,
        shortened_stories=len({case for (case, _), briefing in briefings.items() if briefing.is_shortened}),
    )
