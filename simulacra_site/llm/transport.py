"""One request to an endpoint, and what kind of trouble it met, if any."""

import asyncio
import base64
import os
import re
import time
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from functools import cache
from typing import Any
from urllib.request import getproxies

import httpx2
from django.conf import settings

from simulacra_site.errors import UserError
from simulacra_site.llm import local_speech
from simulacra_site.llm.audio import speech_answer
from simulacra_site.llm.keys import decrypt_key
from simulacra_site.llm.models import Endpoint, LanguageModel
from simulacra_site.llm.providers import OPENAI_URL
from simulacra_site.llm.streams import OnText, gathered
from simulacra_site.text import clean_text, with_each_text

TIMEOUT = httpx2.Timeout(600, connect=10)
LONGEST_WAIT = 300
# For each kind of model: where to ask, and the list that a proper answer holds.
ROUTES: dict[str, tuple[str, str]] = {
    LanguageModel.Kind.CHAT: ("/chat/completions", "choices"),
    LanguageModel.Kind.EMBEDDING: ("/embeddings", "data"),
}
PLAIN_HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent")
TIMED_OUT = (408, 504, 524)
# These say that the server is full or away, and nothing of the request.
TURNED_AWAY = (429, 502, 503, 529)
# A server that needs no key is given a word, such as "none" or "ollama", which a reply may hold in all innocence.
SHORTEST_REAL_KEY = 12
# Providers quote a key back with its middle starred out.
_MASKED_KEY = re.compile(r"[\w-]+\*{3,}[\w-]*")

# Reading the certificates takes longer than all else that a chat turn does before its first call.
_tls_context = cache(httpx2.create_ssl_context)


class Trouble(Enum):
    BUSY = auto()  # A rate limit, an outage or no connection: wait, and pause the job if it lasts.
    FAULT = auto()  # The server failed on this request: try again, then give the item up.
    ACCOUNT = auto()  # Key, credit or model name: nothing will work until someone acts.
    REJECTED = auto()  # This request, as it stands.
    FILTERED = auto()


@dataclass
class Exchange:
    body: dict[str, Any] = field(default_factory=dict)
    trouble: Trouble | None = None
    error: str = ""
    retry_after: float = 0
    seconds: float = 0
    status: int | None = None
    # False where the endpoint was never reached, or turned the request away before working on it.
    may_be_billed: bool = True


class Transport:
    def __init__(self, endpoint: Endpoint) -> None:
        import openai

        from simulacra_site.llm.connections import Connections

        self.endpoint = endpoint
        # httpx alone knows every kind of proxy, and the exceptions to one.
        may_need_proxy = not endpoint.is_embedded and getproxies().keys() & {"http", "https", "all"}
        self._key = decrypt_key(endpoint.encrypted_key)
        http = httpx2.AsyncClient(
            transport=None if may_need_proxy else Connections(_tls_context()),
            timeout=TIMEOUT,
            verify=_tls_context(),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=512),
            trust_env=not endpoint.is_embedded,
            event_hooks={"request": [self._own_headers_only]},
        )
        # Always given a key, or the SDK would send the environment's to whichever endpoint this is.
        self._sdk = openai.AsyncOpenAI(api_key=self._key or "none", max_retries=0, timeout=TIMEOUT, http_client=http)

    async def _own_headers_only(self, request: httpx2.Request) -> None:
        """The SDK adds the environment's organisation, project and custom headers, which are for one endpoint only."""
        if self.endpoint.base_url != (os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).strip().rstrip("/"):
            kept = {name: value for name, value in request.headers.items() if name in PLAIN_HEADERS}
            request.headers = httpx2.Headers({**kept, "authorization": f"Bearer {self._key or 'none'}"})

    async def close(self) -> None:
        await self._sdk.close()

    async def post(self, kind: str, body: dict[str, Any], *, on_text: OnText | None = None) -> Exchange:
        sent_at = time.monotonic()
        if kind in LanguageModel.AUDIO_UNITS:
            exchange = await (_answered_here if self.endpoint.is_embedded else self._send_audio)(kind, body)
        else:
            path, expect = ROUTES[kind]
            exchange = await self._send(path, body, expect, on_text and (lambda text: on_text(self._masked(text))))
        exchange.seconds = time.monotonic() - sent_at
        if kind == LanguageModel.Kind.CHAT:
            exchange.body = with_each_text(exchange.body, self._masked)
        error = exchange.error.replace(self._key, "[key]") if self._key else exchange.error
        exchange.error = _MASKED_KEY.sub("[key]", " ".join(clean_text(error).split())[:600])
        return exchange

    def _masked(self, reply: str) -> str:
        return reply.replace(self._key, "[key]") if len(self._key) >= SHORTEST_REAL_KEY else reply

    async def listed_models(self) -> dict[str, dict[str, Any]] | None:
        """What the endpoint says that it serves, by name; None if it does not say."""
        import openai

        if self.endpoint.is_embedded or self.endpoint.provider == "azure":
            # Azure lists the models that could be deployed, and not the deployments.
            return None
        try:
            url = f"{self.endpoint.base_url}/models"
            response = await self._sdk.get(url, cast_to=httpx2.Response, options={"timeout": 10})
            return {clean_text(entry["id"])[:200]: entry for entry in response.json()["data"] or []}
        except (openai.OpenAIError, ValueError, LookupError, TypeError, AttributeError):
            return None

    async def _send(self, path: str, body: dict[str, Any], expect: str, on_text: OnText | None) -> Exchange:
        import openai

        base_url = self.endpoint.base_url or settings.WORKSPACE.model_server_url()
        if not base_url:
            return Exchange(trouble=Trouble.BUSY, error="it is not running", may_be_billed=False)
        try:
            streams = bool(body.get("stream"))
            response = await self._sdk.post(base_url + path, body=body, cast_to=httpx2.Response, stream=streams)
            if on_text and streams:
                response = await gathered(response, on_text)
        except httpx2.RequestError as error:
            return Exchange(trouble=Trouble.FAULT, error=f"the reply broke off ({type(error).__name__})")
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            return _unanswered(error.__cause__)
        exchange = _read(response, expect)
        exchange.status = status = response.status_code
        exchange.may_be_billed = response.is_success or status in TIMED_OUT or exchange.trouble == Trouble.FILTERED
        return exchange

    async def _send_audio(self, kind: str, body: dict[str, Any]) -> Exchange:
        import openai

        url = f"{self.endpoint.base_url}/audio"
        try:
            if kind == LanguageModel.Kind.SPEECH:
                response = await self._sdk.post(f"{url}/speech", body=body, cast_to=httpx2.Response)
            else:
                response = await self._sdk.post(
                    f"{url}/transcriptions",
                    body={name: value for name, value in body.items() if name != "file"},
                    files=[("file", ("speech.wav", base64.b64decode(body["file"]), "audio/wav"))],
                    options={"headers": {"Content-Type": "multipart/form-data"}},
                    cast_to=httpx2.Response,
                )
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            return _unanswered(error.__cause__)
        is_sound = response.content.startswith(b"RIFF") or response.headers.get("content-type", "").startswith("audio/")
        if kind == LanguageModel.Kind.SPEECH and response.is_success and is_sound and response.content:
            exchange = Exchange(speech_answer(response.content))
        else:
            exchange = _read(response, "text" if kind == LanguageModel.Kind.TRANSCRIPTION else "", str)
        exchange.status = response.status_code
        exchange.may_be_billed = response.is_success or response.status_code in TIMED_OUT
        return exchange


async def _answered_here(kind: str, body: dict[str, Any]) -> Exchange:
    try:
        return Exchange(await asyncio.to_thread(local_speech.answer, kind, body))
    except UserError as error:
        return Exchange(trouble=Trouble.REJECTED, error=str(error), may_be_billed=False)


def _unanswered(cause: BaseException | None) -> Exchange:
    if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        why = "its certificate is not trusted" if "CERTIFICATE" in str(cause) else "it could not be reached"
        return Exchange(trouble=Trouble.BUSY, error=f"{why} ({type(cause).__name__})", may_be_billed=False)
    if isinstance(cause, httpx2.TimeoutException):
        return Exchange(trouble=Trouble.FAULT, error="it did not answer in time")
    return Exchange(trouble=Trouble.BUSY, error=f"the connection failed ({type(cause).__name__})")


def _read(response: httpx2.Response, expect: str, of_type: type = list) -> Exchange:
    try:
        body = response.json()
    except (ValueError, RecursionError):
        body = None
    status = response.status_code
    if not isinstance(body, dict):
        shown = "a web page, not an API's answer" if response.text.lstrip().startswith("<") else response.text
        return Exchange(trouble=_trouble(status, shown), error=f"HTTP {status}: {shown}", retry_after=_wait(response))
    if response.is_success and not body.get("error") and isinstance(body.get(expect), of_type):
        return Exchange(body)
    error = body.get("error") or body
    details = error if isinstance(error, dict) else {"message": error}
    if response.is_success and isinstance(details.get("code"), int):
        status = details["code"]
    said = _complaint(details)
    trouble = _trouble(status, f"{details.get('code')} {details.get('type')} {said}")
    if status == 402 and _wait(response):
        # OpenRouter's cap on spending in flight, which passes.
        trouble = Trouble.BUSY
    # Providers quote part of a refused key back.
    said = "the key was not accepted" if status == 401 else said
    return Exchange(trouble=trouble, error=f"HTTP {status}: {said}", retry_after=_wait(response))


def _complaint(details: dict[str, Any]) -> str:
    faults = details.get("detail")
    if isinstance(faults, list) and all(isinstance(fault, dict) for fault in faults):
        # FastAPI's list of faults quotes the whole request, which names parameters that are not to blame.
        return "; ".join(f"{fault.get('loc')}: {fault.get('msg')}" for fault in faults)
    return str(details.get("message") or faults or details)


def _trouble(status: int, said: str) -> Trouble:
    said = said.lower()
    if status == 403 and ("moderation" in said or "flagged" in said):
        return Trouble.FILTERED
    if status in (401, 402, 403, 404, 405) or 300 <= status < 400:
        return Trouble.ACCOUNT
    if any(sign in said for sign in ("insufficient_quota", "model_not_found", "not a valid model", "invalid model")):
        return Trouble.ACCOUNT
    if status in TURNED_AWAY:
        return Trouble.BUSY
    if status in (408, 409) or not 400 <= status < 500:
        return Trouble.FAULT
    return Trouble.FILTERED if "content_filter" in said or "content_policy" in said else Trouble.REJECTED


def _wait(response: httpx2.Response) -> float:
    """Retry-After, which is either seconds or a date."""
    header = response.headers.get("retry-after", "0")
    try:
        return max(0.0, float(header))
    except ValueError:
        try:
            return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
        except ValueError:
            return 0
