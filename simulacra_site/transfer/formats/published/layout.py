"""The files of the published layout and the fields in them. Fields marked "ours" are written only by an export."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

PROFILES = "character_profiles.json"
BIOGRAPHIES = "character_introductions.json"
TRAITS = "Attributes/traits.txt"
STORIES, MEMORIES, QUESTIONS = "Stories", "Memories", "Questions"
TITLED = "_with_chapter_title.txt"
CHAPTER_MARK = "Chapter Title:"
LONG_MEMORY, MEMORY_INDEX = "long_memory.json", "index.json"
QUESTION_TYPES = {"cloze": "Cloze", "single": "Single_choice", "multiple": "Multiple_choices"}
SCENARIOS = "Open-Ended.json"
# Ours: credit, licence, and whatever the published files cannot say exactly.
SUPPLEMENT = "simulacra.json"

# How a biography's "Basic_infos" labels the profile's fields, in its order.
BASIC_LABELS = {
    "name": "Name",
    "age": "Age",
    "gender": "Gender",
    "birth_date": "Date of Birth",
    "occupation": "Occupation",
    "hobbies": "Hobbies",
    "family": "Family",
    "education": "Education",
    "short_term_goals": "Short-term Goals",
    "long_term_goal": "Long-term Goal",
}


def meaning_of(value: Any) -> Any:
    """The published files write nothing as "NULL"."""
    if value is None:
        return ""
    if isinstance(value, str):
        return "" if value.strip() == "NULL" else value.strip()
    return value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it should be a whole number")
    return value


Text = Annotated[str, BeforeValidator(meaning_of)]
Texts = Annotated[list[Text], BeforeValidator(_as_list)]


class Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, extra="allow")


class ProfileEntry(Entry):
    id: Text = Field(alias="ID", min_length=1)
    name: Text = Field(alias="Name")
    age: Annotated[int, BeforeValidator(_not_boolean)] = Field(alias="Age", ge=0, le=150)
    gender: Text = Field(alias="Gender")
    birth_date: Text = Field(alias="Date_of_birth")
    photo: Text = Field("", alias="Photo")
    occupation: Text = Field(alias="Occupation")
    traits: Texts = Field(alias="Traits")
    hobbies: Texts = Field(alias="Hobbies")
    family: Text = Field(alias="Family")
    education: Text = Field(alias="Education")
    short_term_goals: Texts = Field(alias="Short-term_goals")
    long_term_goal: Text = Field(alias="Long-term_goal")
    # Ours.
    ranking: list[str] | None = Field(None, alias="Ranking")


class BiographyEntry(Entry):
    id: Text = Field(alias="ID", min_length=1)
    name: Text = Field(alias="Name", min_length=1)
    traits: Texts = Field([], alias="Personality_traits")
    basics: Text = Field("", alias="Basic_infos")
    extra: Any = Field(None, alias="Extra")
    content: Text = Field(alias="Content")
    # Ours: for a name that cannot be a folder's.
    folder: Text = Field("", alias="Folder")


class MemoryTexts(Entry):
    content: Text = Field(alias="Memory Content")
    thinking: Text = Field(alias="Thinking")
    emotion: Text = Field(alias="Emotion")


class MemoryEntry(Entry):
    summary: Text = Field(alias="Memory_Summary")
    texts: MemoryTexts = Field(alias="Memory")
    # Ours.
    paragraphs: list[int] | None = Field(None, alias="Paragraphs")


class QuestionEntry(Entry):
    type: Text = ""
    question: Text
    options: Texts = []
    answer: Texts = []
    # Ours.
    paragraphs: list[int] = []
    position: int | None = None


class Exact(BaseModel):
    """The true `value` of a part, for as long as the published files still read as `read_as` (a digest)."""

    read_as: str
    value: Any


class Supplement(BaseModel):
    credit: str = ""
    licence: str = ""
    exact: dict[str, Exact] = {}
