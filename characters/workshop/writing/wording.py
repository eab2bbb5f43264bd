"""The workshop's prompts, and how a character is put to a model."""

from pathlib import Path
from typing import Any

from characters.content import Profile
from simulacra_site.llm.prompts import fill, read_prompts

PROMPTS = read_prompts(Path(__file__).parent / "prompts")
TEXT = {"type": "string"}


def describe(profile: Profile) -> str:
    facts = "\n".join(f"{label}: {value}" for label, value in profile.facts())
    return fill(PROMPTS["profile"], facts=facts, name=profile.name, traits=" ".join(profile.traits))


def texts(count: int) -> dict[str, Any]:
    return {"type": "array", "items": TEXT, "minItems": count, "maxItems": count}
