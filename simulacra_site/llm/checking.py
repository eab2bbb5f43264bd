"""The Test button: one tiny request to a model, and what its answer means in plain words."""

import asyncio
import difflib
from dataclasses import dataclass, field
from typing import Any

from asgiref.sync import async_to_sync

from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.models import User
from simulacra_site.jobs.tasks import Pause
from simulacra_site.llm.adaptations import NO_SCHEMA, adaptation_for, explain, request_parameters
from simulacra_site.llm.answers import AnswerFormat, object_schema, read_reply
from simulacra_site.llm.audio import SAMPLES_PER_SECOND, as_wav, speech_request, transcription_request
from simulacra_site.llm.completions import read_completion, read_usage
from simulacra_site.llm.embedded import until_served
from simulacra_site.llm.embeddings import read_vectors
from simulacra_site.llm.keys import decrypt_key
from simulacra_site.llm.models import LanguageModel, Outcome
from simulacra_site.llm.providers import provider_of
from simulacra_site.llm.transport import Exchange, Transport, Trouble

PATIENCE_SECONDS = 45.0
QUESTION = "Is snow cold?"
YES_OR_NO = AnswerFormat(object_schema(answer={"type": "string", "enum": ["yes", "no"]}))


@dataclass
class Verdict:
    works: bool
    sentence: str
    notes: list[str] = field(default_factory=list)


def check_model(*, model: LanguageModel, by: User) -> Verdict:
    """It belongs to no project, so it goes in the audit log and not in a ledger."""
    if model.endpoint.encrypted_key and not decrypt_key(model.endpoint.encrypted_key):
        verdict = Verdict(
            False, "The stored key cannot be read, because the workspace's secret changed. Enter it again."
        )
    else:
        verdict = async_to_sync(_check)(model)
    record_event("model tested", project=None, actor=by, target=model.pk, detail=verdict.sentence)
    return verdict


async def _check(model: LanguageModel) -> Verdict:
    transport = Transport(model.endpoint)
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            await until_served(model, asyncio.sleep)
            ask = _sound if model.is_audio else _chat if model.kind == model.Kind.CHAT else _embed
            exchange, notes = await ask(model, transport)
        listed = None if exchange.status is None else await transport.listed_models()
    except Pause as cause:
        return Verdict(False, str(cause).replace("Then resume", "Then test again").replace("then resume", "then test"))
    except TimeoutError:
        return Verdict(
            False, f"No answer came in {PATIENCE_SECONDS:.0f} seconds. If it is still loading, test again soon."
        )
    finally:
        await transport.close()
    if exchange.trouble:
        return Verdict(False, _diagnosis(model, exchange, listed), [f"In detail: {exchange.error}"])
    return Verdict(
        True, f"It works, and answered in {exchange.seconds:.1f} s.", notes + _cautions(model, exchange, listed)
    )


async def _chat(model: LanguageModel, transport: Transport) -> tuple[Exchange, list[str]]:
    needed: set[str] = set()
    while True:
        parameters = request_parameters({"max_tokens": 200, "temperature": 0.7}, YES_OR_NO, needed)
        body = {"model": model.name, "messages": [{"role": "user", "content": QUESTION}], **parameters}
        exchange = await transport.post(model.kind, body)
        if exchange.trouble != Trouble.REJECTED or not (adaptation := adaptation_for(exchange.error, parameters)):
            break
        needed.add(adaptation)
    notes = [explain(each) for each in sorted(needed)]
    if not exchange.trouble:
        completion = read_completion(exchange.body)
        outcome = read_reply(completion.raw, completion.ended, YES_OR_NO).outcome
        if outcome not in (Outcome.ANSWERED, Outcome.UNREADABLE):
            notes.append(
                f"Its reply to a one-word question counts as “{Outcome(outcome).label.lower()}”. Try a pilot first."
            )
        elif outcome == Outcome.UNREADABLE and NO_SCHEMA not in needed:
            notes.append("It ignored the form asked for, so closed questions will spell the form out.")
    return exchange, notes


async def _embed(model: LanguageModel, transport: Transport) -> tuple[Exchange, list[str]]:
    exchange = await transport.post(model.kind, {"model": model.name, "input": [QUESTION]})
    if exchange.trouble:
        return exchange, []
    if vectors := read_vectors(exchange.body, 1):
        return exchange, [f"Its vectors have {len(vectors[0]):,} dimensions."]
    exchange.trouble, exchange.error = Trouble.REJECTED, "its answer held no usable vector"
    return exchange, []


async def _sound(model: LanguageModel, transport: Transport) -> tuple[Exchange, list[str]]:
    if model.kind == model.Kind.SPEECH:
        body = speech_request(model, QUESTION)
    else:
        body = transcription_request(as_wav(bytes(2 * SAMPLES_PER_SECOND)), "en")
    return await transport.post(model.kind, {"model": model.name, **body}), []


def _cautions(model: LanguageModel, exchange: Exchange, listed: dict[str, Any] | None) -> list[str]:
    cautions = []
    if not model.is_audio and read_usage(exchange.body)[0] is None:
        cautions.append("It does not report tokens, so costs will be unknown and a budget will assume the worst.")
    if not model.has_prices:
        cautions.append("It has no prices yet, so costs will be unknown and a run cannot have a budget.")
    entry = (listed or {}).get(model.name, {})
    context = entry.get("max_model_len") or entry.get("context_length")
    if isinstance(context, int) and context < model.context_tokens:
        cautions.append(f"The server gives its context as {context:,} tokens. Lower the size here to match.")
    return cautions


def _diagnosis(model: LanguageModel, exchange: Exchange, listed: dict[str, Any] | None) -> str:
    status, said, provider = exchange.status, exchange.error.lower(), provider_of(model.endpoint)
    if model.is_audio and model.endpoint.is_embedded:
        return "It could not be run on this computer."
    if status is None and "certificate" in said:
        return "The server's certificate is not trusted. Ask whoever runs it, or check the address."
    if status is None:
        return (
            "Nothing answered at that address. Check it, that the server is running, and that no firewall is between."
        )
    if status == 401 and not model.endpoint.encrypted_key:
        return "The server wants a key. Edit the endpoint to enter one."
    if status == 401:
        return "The key was not accepted. Edit the endpoint and enter it again."
    if exchange.trouble == Trouble.ACCOUNT and status in (402, 429):
        return "The account has no credit left. Add some with the provider."
    if status == 403:
        return "The key is not allowed to use this model, or not from this place. Check the account with the provider."
    if exchange.trouble == Trouble.BUSY:
        state = "limiting requests" if status in (402, 429) else "overloaded or down"
        return f"The server is {state} just now. Test again in a minute."
    if 300 <= status < 400:
        return "The server points to another address. Use that one; it may only differ by https://."
    if listed is not None and model.name not in listed and exchange.trouble != Trouble.FAULT:
        near = difflib.get_close_matches(model.name, listed, n=5, cutoff=0)
        return f"The server has no model called {model.name}." + (f" The nearest: {', '.join(near)}." if near else "")
    if exchange.trouble == Trouble.ACCOUNT and ("model" in said or "deployment" in said):
        return f"The server has no {model.kind} model called {model.name}. {provider.model_help}"
    if exchange.trouble == Trouble.ACCOUNT or ("web page" in said and status < 500):
        return "A server answered, but this is not the address of its API. That usually ends in /v1."
    if exchange.trouble == Trouble.FAULT:
        return "The server failed on the request. Test again; if that fails too, look at its log or status page."
    return f"The server turned the request down. Check that {model.name} is among its {model.kind} models."
