"""A request in OpenAI's form, and what is made of its messages and parameters."""

from itertools import groupby
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from simulacra_site.accounts.models import Project
from simulacra_site.api.completions.names import agent_named
from simulacra_site.api.completions.threads import Asked
from simulacra_site.errors import UserError
from simulation.agents import Setup
from simulation.chat.conversations import LONGEST_MESSAGE, checked_message
from simulation.stimuli import Exchange

MOST_MESSAGES = 2000
LONGEST_REPLY = 100_000
# Bookkeeping, which would not change an answer.
IGNORED = (
    *("user", "metadata", "store", "service_tier", "safety_identifier"),
    *("prompt_cache_key", "prompt_cache_retention", "parallel_tool_calls"),
)
# Clients send these unasked, at the values that mean "as usual".
NEUTRAL: dict[str, list[Any]] = {
    "n": [1],
    "frequency_penalty": [0],
    "presence_penalty": [0],
    "logprobs": [False],
    "logit_bias": [{}],
    "stop": [[]],
    "tools": [[]],
    "tool_choice": ["none", "auto"],
    "response_format": [{"type": "text"}],
    "modalities": [["text"]],
}
Limit = Annotated[int | None, Field(ge=1)]


class Lenient(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class ContentPart(Lenient):
    type: Literal["text", "refusal"]
    text: str = ""
    refusal: str = ""


class MessageIn(Lenient):
    role: Literal["system", "developer", "user", "assistant"]
    content: str | list[ContentPart] | None = None
    refusal: str | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(each.text or each.refusal for each in self.content).strip()
        return (self.content or self.refusal or "").strip()


class StreamOptions(Lenient):
    include_usage: bool | None = None


class CompletionIn(Lenient):
    """Any other parameter that would change the answer, such as `tools`, `stop` or `n`, is refused by name."""

    model_config = ConfigDict(extra="allow")

    model: str = Field(max_length=1000, examples=["ada-marsh:macm"])
    messages: list[MessageIn] = Field(min_length=1, max_length=MOST_MESSAGES)
    temperature: float | None = Field(None, ge=0, le=2, description="Without it: 0.7. Inner agents use it too.")
    top_p: float | None = Field(None, gt=0, le=1)
    seed: int | None = Field(None, ge=-(2**63), lt=2**63)
    max_tokens: Limit = Field(None, description="For the reply alone. Without it: 500.")
    max_completion_tokens: Limit = None
    stream: bool | None = None
    stream_options: StreamOptions | None = None

    def asked_in(self, project: Project) -> Asked:
        self._refuse_unsupported()
        named, limit = agent_named(project, self.model), self.max_completion_tokens or self.max_tokens
        *history, last = self._exchanges()
        parameters = self.model_dump(include={"temperature", "top_p"}, exclude_none=True)
        return Asked(
            subject=named.subject,
            setup=Setup(named.method, named.model, parameters=parameters),
            instructions=self._instructions(),
            history=history,
            message=last.heard,
            # The other half is for the character. A reply that reaches the limit is reported as cut off.
            max_tokens=limit and min(limit, named.model.context_tokens // 2),
            seed=self.seed,
        )

    def _refuse_unsupported(self) -> None:
        for name, value in (self.model_extra or {}).items():
            if name not in IGNORED and value is not None and value not in NEUTRAL.get(name, []):
                raise UserError(
                    f"An agent cannot honour “{name[:100]}”, and will not ignore it. It takes temperature, top_p, "
                    "seed, max_tokens and stream."
                )

    def _instructions(self) -> str:
        text = "\n\n".join(each.text for each in self.messages if each.role in ("system", "developer") and each.text)
        if len(text) > LONGEST_MESSAGE:
            raise UserError(f"The system messages have {len(text):,} characters, and may have {LONGEST_MESSAGE:,}.")
        return text

    def _exchanges(self) -> list[Exchange]:
        """Messages in a row from one side count as one. The last exchange has no reply yet."""
        spoken = (each for each in self.messages if each.role in ("user", "assistant"))
        sides = [(role, "\n\n".join(m.text for m in own).strip()) for role, own in groupby(spoken, lambda m: m.role)]
        if not sides or "assistant" in (sides[0][0], sides[-1][0]):
            raise UserError("Apart from system messages, the first and the last message must be the user’s.")
        heard, said = [text for _, text in sides[::2]], [text for _, text in sides[1::2]]
        if max(map(len, said), default=0) > LONGEST_REPLY:
            raise UserError(f"An assistant’s message may have {LONGEST_REPLY:,} characters.")
        return [Exchange(checked_message(text), reply) for text, reply in zip(heard, [*said, ""], strict=True)]
