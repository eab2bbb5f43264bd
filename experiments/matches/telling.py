"""What a player is told: the rules, each earlier round as it lived it, and the decision before it now."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from experiments.instruments.base import PROMPTS as INSTRUMENT_PROMPTS
from experiments.instruments.base import seeded
from experiments.instruments.game_rules import GAMES
from experiments.instruments.questions import question_stimulus
from experiments.matches.models import Match, Move, RepeatedGame
from experiments.matches.rules import REPEATED
from simulacra_site.llm.models import Outcome
from simulacra_site.llm.prompts import fill, read_prompts
from simulacra_site.text import and_listed, counted
from simulation.stimuli import Exchange, Predicted, Stimulus

NOT_ASKED = "not-asked"
PROMPTS = {
    **read_prompts(Path(__file__).parent / "prompts"),
    **{name: INSTRUMENT_PROMPTS[name] for name in ("questionnaire_one", "questionnaire_number")},
}
# A round's moves, in the order of moving.
Round = Sequence[Move]


def order_of_moving(design: RepeatedGame, number: int) -> list[int]:
    """The seats' positions."""
    positions = list(range(len(REPEATED[design.game].roles)))
    return positions[::-1] if design.swaps_roles and number % 2 == 0 else positions


def step_of(position: int) -> str:
    return f"player {position + 1}: "


def stimulus_for(design: RepeatedGame, match: Match, played: Sequence[Round], so_far: Round) -> Stimulus:
    """For the player whose turn it is, after the moves `so_far` in the round that follows those `played`."""
    number = len(played) + 1
    position = order_of_moving(design, number)[len(so_far)]
    history, news, total = [], list[str](), 0.0
    for earlier, moves in enumerate(played, 1):
        place = order_of_moving(design, earlier).index(position)
        own = moves[place]
        if own.outcome != NOT_ASKED:
            heard = "\n\n".join([*news, _ask(design, earlier, moves[:place])])
            history.append(Exchange(heard, "" if own.answer is None else _said(own.answer)))
            news = []
        total += own.payoff or 0
        news.append(_news(design, earlier, moves, place, total))
    question = REPEATED[design.game].decision([each.answer for each in so_far])
    assert question is not None
    rng = seeded(design.seed, match.group, match.repetition, number, position)
    text = "\n\n".join([*news, _ask(design, number, so_far)])
    return replace(
        question_stimulus(question, text, prompts=design.prompts, rng=rng),
        setting=_rules(design),
        history=history,
        # Both movers' in trust, since roles can swap.
        predicting=[Predicted(code, code) for code in GAMES.questions if code.startswith(design.game)],
        seed=rng.randrange(1, 2**31),
        step=step_of(position),
    )


def shown(answer: Any) -> str:
    return answer.lower() if isinstance(answer, str) else f"${answer or 0:,.2f}".removesuffix(".00")


def _said(answer: Any) -> str:
    return answer if isinstance(answer, str) else f"{answer:g}"


def _rules(design: RepeatedGame) -> str:
    names = [f"rules_{design.game}", "rounds_known" if design.tells_rounds else "rounds_unknown"]
    if not REPEATED[design.game].is_symmetric:
        names.append("roles_swapped" if design.swaps_roles else "roles_fixed")
    return " ".join(fill(design.prompts[each], rounds=counted(design.rounds, "round")) for each in names)


def _template(design: RepeatedGame, purpose: str, place: int) -> str:
    role = REPEATED[design.game].roles[place].replace(" ", "_")
    return str(design.prompts[f"{purpose}_{design.game}_{role}"])


def _ask(design: RepeatedGame, number: int, before: Round) -> str:
    game, template = REPEATED[design.game], _template(design, "ask", len(before))
    # Players who move at once are asked in turn, and must learn nothing from that.
    if game.is_symmetric or not before:
        return fill(template, round=number)
    question = game.decision([each.answer for each in before])
    return fill(template, round=number, others=shown(before[0].answer), most=shown(question and question.high))


def _news(design: RepeatedGame, number: int, moves: Round, place: int, total: float) -> str:
    own = moves[place]
    if own.payoff is None:
        is_blameless = own.outcome in (Outcome.ANSWERED, NOT_ASKED)
        return fill(design.prompts["void_other" if is_blameless else "void_own"], round=number)
    others = and_listed([shown(each.answer) for other, each in enumerate(moves) if other != place])
    happened = fill(_template(design, "news", place), round=number, own=shown(own.answer), others=others)
    return f"{happened} {fill(design.prompts['earned'], payoff=shown(own.payoff), total=shown(total))}"
