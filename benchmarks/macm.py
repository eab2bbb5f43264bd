"""What a MACM conversation sends to the model: `python -m benchmarks.macm HUMAN_SIMULACRA_FOLDER`.

Mary Jones talks through the real chat jobs with a stand-in model, whose replies have 60 words and whose inner
agents use all the words they are allowed. The baseline is the published code on the same character and lengths.
"""

import itertools
import os
import sys
import time
from typing import Any

from benchmarks.scratch import scratch_project

PUBLISHED_CHARACTERS, PUBLISHED_IN_A_ROW = 576_976, 5
MESSAGES = [
    "Tell me a little about where you grew up and what your home was like.",
    "What do you remember most about your father when you were small?",
    "How did you come to work in the forest, and do you still like it?",
    "I hear you go rock climbing. What was the hardest climb you ever did?",
    "Was it difficult for you, never having been to school like the others?",
    "What do you grow in your garden, and who gets to eat it?",
    "Have you ever had a real quarrel with someone you worked with?",
    "Why does buying a home of your own matter so much to you?",
    "What do you do on a free morning when nobody needs anything from you?",
    "If you could change one thing about your life so far, what would it be?",
]
WORDS = "well I suppose that was always the thing about those years among the trees with nobody asking".split()  # noqa: SIM905


class StandIn:
    def __init__(self) -> None:
        self.latency = 0.0
        self.spans: list[tuple[float, float]] = []

    def __call__(self, request: dict[str, Any]) -> Any:
        started, prompt = time.monotonic(), request["messages"][-1]["content"]
        time.sleep(self.latency)
        self.spans.append((started, time.monotonic()))
        if "lasting memory" in prompt:
            return {"content": words(60), "thinking": words(25), "emotion": words(25)}
        if "Give the numbers" in prompt:
            return {"memories": [1, 2, 3]}
        return words(20 if "key elements" in prompt else 30 if "privately" in prompt else 60)


def words(count: int) -> str:
    return " ".join(itertools.islice(itertools.cycle(WORDS), count))


def in_a_row(spans: list[tuple[float, float]]) -> int:
    """The longest chain of calls of which each began after the one before had ended."""
    count, free_at = 0, 0.0
    for started, ended in sorted(spans, key=lambda span: span[1]):
        if started >= free_at:
            count, free_at = count + 1, ended
    return count


def main(folder: str) -> None:
    with scratch_project() as (project, user):
        from characters.versions import find_version
        from simulacra_site.jobs.runner import work_on
        from simulacra_site.llm.defaults import default_chat_model
        from simulacra_site.transfer.importing import import_from
        from simulation.agents import Setup
        from simulation.chat.conversations import say, start_conversation
        from tests.factories import finish_jobs
        from tests.fake_model import FakeModel

        model, stand_in = FakeModel(), StandIn()
        model.reply = stand_in
        os.environ.update(OPENAI_BASE_URL=model.url, SIMULACRA_MODEL="stand-in", SIMULACRA_EMBEDDING_MODEL="words")
        import_from(folder, project=project, user=user)
        mary = find_version(project, "Mary Jones")

        def converse(method: str, turns: int) -> list[tuple[int, int, int]]:
            """For each turn: chat calls in a row, prompt characters up to the reply, and those with what follows it."""
            setups = [Setup(method, default_chat_model())]
            conversation = start_conversation(project=project, by=user, who=mary, setups=setups)
            figures = []
            for turn, text in zip(range(turns), itertools.cycle(MESSAGES)):
                stand_in.spans, model.requests, stand_in.latency = [], [], 0.3 if turn < 10 else 0
                work_on(say(conversation=conversation, text=text, by=user))
                chain, before_reply = in_a_row(stand_in.spans), sum(map(len, model.prompts))
                finish_jobs()
                figures.append((chain, before_reply, sum(map(len, model.prompts))))
            return figures

        print(f"{'method':20}{'in a row':>10}{'characters in 10 turns':>25}{'of published':>14}")
        print(f"{'published':20}{PUBLISHED_IN_A_ROW:>10}{PUBLISHED_CHARACTERS:>25,}{1:>14.1%}")
        long = converse("macm", 200)
        for method in ("macm", "macm-no-reflection", "macm-index"):
            ten = long[:10] if method == "macm" else converse(method, 10)
            total = sum(characters for _, _, characters in ten)
            print(
                f"{method:20}{max(chain for chain, _, _ in ten):>10}{total:>25,}{total / PUBLISHED_CHARACTERS:>14.1%}"
            )
        for turn in (10, 20, 100, 200):
            largest = max(characters for _, characters, _ in long[turn - 10 : turn])
            print(f"macm, turn {turn}: {long[turn - 1][1]:,} characters; the largest of its ten turns, {largest:,}")
        model.close()


if __name__ == "__main__":
    main(sys.argv[1])
