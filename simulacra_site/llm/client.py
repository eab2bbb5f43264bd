"""The one model client. It fits prompts, adapts to the endpoint, retries, replays, and records every call."""

import base64
import hashlib
import json
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any
from uuid import UUID

from asgiref.sync import sync_to_async

from simulacra_site.errors import UserError
from simulacra_site.jobs.models import Item
from simulacra_site.llm.adaptations import NO_SCHEMA, SCHEMA_IN_WORDS, adaptation_for, request_parameters
from simulacra_site.llm.answers import AnswerFormat, Reply, json_object_in, read_reply
from simulacra_site.llm.audio import seconds_of, speech_request, transcription_request
from simulacra_site.llm.completions import read_completion
from simulacra_site.llm.embeddings import batches, read_vectors
from simulacra_site.llm.held_vectors import held, to_hold
from simulacra_site.llm.models import Call, LanguageModel, Outcome
from simulacra_site.llm.prompts import Message, Part, fit, message
from simulacra_site.llm.session import Session, Settle
from simulacra_site.llm.streams import OnText
from simulacra_site.llm.transport import LONGEST_WAIT, Exchange, Trouble
from simulacra_site.text import clean_text

# Seconds before each new try. Together they last five minutes, and none is so long that a return goes unnoticed.
BACKOFF = (0.5, 1, 2, 4, 8, *[10] * 29)
TRIES_AFTER_A_FAULT = 5


class CallFailed(UserError):
    """No answer came, and trying again at once would not help."""


class Client:
    """Makes the calls of one item. Models must come with their endpoint loaded."""

    def __init__(self, session: Session, item: Item, subjects: Sequence[UUID]) -> None:
        self.session = session
        self.item = item
        self.subjects = list(subjects)
        self._earlier: dict[tuple[str, str], Call] | None = None if item.times_leased > 1 else {}

    async def chat(
        self,
        step: str,
        model: LanguageModel,
        messages: Sequence[Message],
        *,
        max_tokens: int,
        parameters: Mapping[str, Any] | None = None,
        answer_format: AnswerFormat | None = None,
        on_text: OnText | None = None,
    ) -> Reply:
        """`step` names the call within its item; a resumed job is given the reply that the step had before.

        `on_text` is given the reply so far as it streams in, and stops it by returning False.
        """
        wanted = {**(parameters or {}), "max_tokens": max_tokens}
        reply = await self._ask(step, model, messages, wanted, answer_format, on_text)
        if answer_format is None or reply.outcome != Outcome.UNREADABLE:
            return reply
        again = [
            *messages,
            message("assistant", Part(reply.text[:2000], keep=0, name="the unreadable reply")),
            message("user", "That reply could not be read.", answer_format.instruction),
        ]
        repaired = await self._ask(f"{step}/repair", model, again, wanted, answer_format)
        if repaired.answered and json_object_in(reply.text) is None:
            await self.session.remember(model, {SCHEMA_IN_WORDS})
        return repaired

    async def embed(self, step: str, model: LanguageModel, texts: Sequence[str]) -> list[list[float]]:
        """A vector for each text, in order. A text longer than the model reads is cut."""
        vectors: list[list[float]] = []
        for batch, cuts in batches(texts, model.context_tokens):
            vectors += await self._embed_batch(step, model, batch, cuts)
        return vectors

    async def transcribe(self, step: str, model: LanguageModel, wav: bytes, *, language: str) -> str:
        """The words in a recording, which may be none. The ledger keeps them and the length, never the sound."""
        seconds = seconds_of(wav)
        shown = message("input", f"({seconds:.1f} seconds of sound)")
        body = transcription_request(wav, language)
        call, _ = await self._post_audio(step, model, shown, body, units=Decimal(f"{seconds:.2f}") / 3600)
        return call.reply

    async def speak(self, step: str, model: LanguageModel, text: str) -> bytes:
        body = speech_request(model, text)
        _, answer = await self._post_audio(step, model, message("input", text), body, units=Decimal(len(text)) / 10**6)
        return base64.b64decode(answer["audio"])

    async def _post_audio(
        self, step: str, model: LanguageModel, shown: Message, body: dict[str, Any], *, units: Decimal
    ) -> tuple[Call, dict[str, Any]]:
        """`units` is how many of the model's priced units the call uses."""

        def settle(call: Call, exchange: Exchange) -> None:
            if exchange.trouble is None:
                call.reply = clean_text(exchange.body.get("text", "")).strip()
                call.outcome = Outcome.ANSWERED if call.reply or model.kind == model.Kind.SPEECH else Outcome.EMPTY
                call.cost = None if model.input_price is None else round(model.input_price * units, 8)

        parameters = {name: value for name, value in body.items() if name not in ("file", "input")}
        call, exchange = await self._post(step, model, [shown], body, settle, parameters=parameters)
        if exchange.trouble:
            raise CallFailed(f"{model.label} turned the request down: {exchange.error}")
        return call, exchange.body

    async def _embed_batch(
        self, step: str, model: LanguageModel, batch: list[str], cuts: list[str]
    ) -> list[list[float]]:
        vectors: list[list[float]] = []
        asked = [message("input", *batch)]
        fingerprint = _fingerprint(asked, [model.pk.hex, list(map(len, batch)), list(map(str, self.subjects))])
        if self.item.times_leased > 1 and (earlier := await sync_to_async(held)(self.session.job, fingerprint)):
            return earlier

        def settle(call: Call, exchange: Exchange) -> None:
            if exchange.trouble is None:
                vectors.extend(read_vectors(exchange.body, len(batch)) or [])
                call.outcome = Outcome.ANSWERED if vectors else Outcome.ERROR
                call.error = "" if vectors else "its answer did not hold a vector for each text"
                if vectors:
                    self.session.ledger.hold(to_hold(call, vectors))

        call, _ = await self._post(step, model, asked, {"input": batch}, settle, cuts=cuts, fingerprint=fingerprint)
        if not vectors:
            raise CallFailed(f"{model.label} gave no embeddings: {call.error}")
        return vectors

    async def _ask(
        self,
        step: str,
        model: LanguageModel,
        messages: Sequence[Message],
        wanted: dict[str, Any],
        answer_format: AnswerFormat | None,
        on_text: OnText | None = None,
    ) -> Reply:
        fingerprint = _fingerprint(messages, [model.pk.hex, answer_format and answer_format.schema, wanted])
        if earlier := await self._finished(step, fingerprint):
            ended = Outcome.ANSWERED if earlier.outcome == Outcome.UNREADABLE else earlier.outcome
            return replace(read_reply(earlier.reply, ended, answer_format), shortened=bool(earlier.cuts))

        reply = Reply(Outcome.ERROR)

        def settle(call: Call, exchange: Exchange) -> None:
            nonlocal reply
            if exchange.trouble == Trouble.FILTERED:
                reply = Reply(Outcome.FILTERED)
            elif exchange.trouble is None:
                completion = read_completion(exchange.body)
                call.reply, reply = completion.raw, read_reply(completion.raw, completion.ended, answer_format)
            call.outcome = reply.outcome

        adaptations = set(self.session.adaptations(model))
        just_this_once: set[str] = set()
        while True:
            prompt = messages
            if answer_format and adaptations & {NO_SCHEMA, SCHEMA_IN_WORDS}:
                prompt = _with_instruction(messages, answer_format.instruction)
            sent, cuts = fit(prompt, model.context_tokens - wanted["max_tokens"])
            parameters = request_parameters(wanted, answer_format, adaptations, stream=on_text is not None)
            body = {"messages": [{"role": each.role, "content": each.text} for each in sent], **parameters}
            _, exchange = await self._post(
                step, model, sent, body, settle, on_text, fingerprint=fingerprint, parameters=parameters, cuts=cuts
            )
            if exchange.trouble != Trouble.REJECTED:
                break
            if (adaptation := adaptation_for(exchange.error, parameters)) is None:
                raise CallFailed(f"{model.label} turned the request down: {exchange.error}")
            adaptations.add(adaptation)
            # A complaint about this one schema says nothing of the next.
            if "invalid schema" in exchange.error.lower():
                just_this_once.add(adaptation)

        await self.session.remember(model, adaptations - just_this_once)
        return replace(reply, shortened=bool(cuts))

    async def _finished(self, step: str, fingerprint: str) -> Call | None:
        if self._earlier is None:
            self._earlier = await sync_to_async(self.session.ledger.finished_calls)(self.item.key)
        return self._earlier.get((step, fingerprint))

    async def _post(
        self,
        step: str,
        model: LanguageModel,
        sent: Sequence[Message],
        body: dict[str, Any],
        settle: Settle,
        on_text: OnText | None = None,
        **fields: Any,
    ) -> tuple[Call, Exchange]:
        """Send until the endpoint answers or turns the request down. Each try is a row of the ledger."""
        faults, waits = 0, iter(BACKOFF)
        while True:
            call = self._call(step, model, **fields)
            exchange = await self.session.send(call, sent, {"model": model.name, **body}, on_text, settle)
            if exchange.trouble in (None, Trouble.REJECTED, Trouble.FILTERED):
                return call, exchange
            cause = f"{model.label}: {exchange.error.rstrip('.')}."
            if exchange.trouble == Trouble.ACCOUNT:
                raise self.session.stop(
                    f"{cause} Check the address, the key, the account's credit and the model's name; then resume."
                )
            faults += exchange.trouble == Trouble.FAULT
            if faults >= TRIES_AFTER_A_FAULT:
                raise CallFailed(f"{cause} It was tried {faults} times.")
            wait = next(waits, None)
            if wait is None or exchange.retry_after > LONGEST_WAIT:
                raise self.session.stop(f"{cause} Resume when it is answering again.")
            await self.session.wait(max(exchange.retry_after, wait * random.uniform(0.75, 1.25)))

    def _call(self, step: str, model: LanguageModel, **fields: Any) -> Call:
        job = self.session.job
        fields = {"parameters": {}, "outcome": Outcome.ERROR, **fields}
        return Call(
            project_id=job.project_id,
            job=job,
            item=self.item.key,
            step=step,
            model=model,
            subjects=self.subjects,
            **fields,
        )


def _fingerprint(messages: Sequence[Message], settings: object) -> str:
    # No message holds a NUL.
    pieces = [json.dumps(settings, sort_keys=True), *(f"{each.role} {each.text}" for each in messages)]
    return hashlib.sha256("\0".join(pieces).encode()).hexdigest()[:32]


def _with_instruction(messages: Sequence[Message], instruction: str) -> list[Message]:
    *earlier, last = messages
    return list(messages) if instruction in last.text else [*earlier, message(last.role, *last.parts, instruction)]
