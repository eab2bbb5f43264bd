"""A loopback endpoint whose answer follows from the request alone, and which keeps a bill."""

import hashlib
import json
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random
from typing import Any

from tests.fake_model import FakeModel, Raw, bag_of_words, completion, error, prompt_of, schema_of

DROPPED = Raw(0)
SYLLABLES = [consonant + vowel for consonant in "bdgklmnprstv" for vowel in "aeiou"]
# How the harness's participants begin an answer.
ANSWER = re.compile(r"Participant: (Interview \d+, question \d+, \w+)")


@dataclass
class Payment:
    call: str
    began: float
    ended: float = float("inf")


class Endpoint(FakeModel):
    """It charges for every request that it starts work on, whether or not the answer arrives."""

    def __init__(self) -> None:
        self.latency = 0.0
        self.payments: list[Payment] = []
        self.turned_away = 0
        self._refusal: Raw | None = None
        self._awake = threading.Event()
        self._awake.set()
        super().__init__()

    @property
    def in_flight(self) -> int:
        return sum(payment.ended == float("inf") for payment in self.payments[-100:])

    @contextmanager
    def refusing(self, refusal: Raw) -> Iterator[None]:
        """New requests get this, free of charge. `DROPPED` also cuts those under way, which are charged."""
        self._refusal = refusal
        try:
            yield
        finally:
            self._refusal = None

    @contextmanager
    def hanging(self) -> Iterator[None]:
        """Afterwards it answers half of the requests that it held, and hangs up on the others."""
        self._awake.clear()
        try:
            yield
        finally:
            self._awake.set()

    def answer(self, path: str, request: dict[str, Any]) -> Raw:
        if refusal := self._refusal:
            self.turned_away += 1
            return refusal
        payment = Payment(_identity(request), time.monotonic())
        self.payments.append(payment)
        time.sleep(self.latency)
        was_held = not self._awake.is_set()
        self._awake.wait()
        payment.ended = time.monotonic()
        if self._refusal is DROPPED or (was_held and Random(payment.call).random() < 0.5):
            return DROPPED
        if path.endswith("/embeddings"):
            rows = [{"index": n, "embedding": bag_of_words(text)} for n, text in enumerate(request["input"])]
            return Raw(200, {"data": rows, "usage": {"prompt_tokens": 5, "total_tokens": 5}})
        return completion(_reply(request, Random(payment.call)))


def rate_limit(retry_after: int | None) -> Raw:
    return error(429, "Rate limit reached.", headers={"Retry-After": retry_after} if retry_after else None)


def _identity(request: dict[str, Any]) -> str:
    """An interviewer's prompt says how many seconds are left, so its calls are known by the answer they follow."""
    if answers := ANSWER.findall(prompt_of(request) if "messages" in request else ""):
        return f"{answers[-1]}: {'decision' if schema_of(request) else 'notes'}"
    return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()[:16]


def _reply(request: dict[str, Any], random: Random) -> str:
    prompt, schema = prompt_of(request), schema_of(request)
    if schema and "next" in schema["properties"]:
        follows_up = ANSWER.findall(prompt)[-1].endswith("scripted")
        return json.dumps({"next": "follow up" if follows_up else "move on", "question": f"{_words(random, 6)}?"})
    if schema:
        return json.dumps(_fitting(schema, random))
    if chosen := re.search(r"Expand this one paragraph of the story:\n(.*)", prompt):
        return f"{chosen[1]} {_words(random, 10)}.\n\n{_words(random, 25)}."
    return "\n\n".join(f"{_words(random, 25)}." for _ in range(4 if "Write the biography" in prompt else 1))


def _fitting(schema: dict[str, Any], random: Random) -> Any:
    if "enum" in schema:
        return random.choice(schema["enum"])
    if schema["type"] == "object":
        return {name: _fitting(member, random) for name, member in schema["properties"].items()}
    if schema["type"] == "array":
        return [_fitting(schema["items"], random) for _ in range(schema.get("minItems", 1))]
    return _words(random, random.randint(2, 5))


def _words(random: Random, count: int) -> str:
    return " ".join("".join(random.choices(SYLLABLES, k=3)) for _ in range(count)).capitalize()
