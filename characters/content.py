"""What a character is made of, as plain values. Stored as JSON, whether drawn here or imported."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

FUNCTION_NAMES = {
    "Se": "Extraverted sensing",
    "Si": "Introverted sensing",
    "Ne": "Extraverted intuition",
    "Ni": "Introverted intuition",
    "Te": "Extraverted thinking",
    "Ti": "Introverted thinking",
    "Fe": "Extraverted feeling",
    "Fi": "Introverted feeling",
}
FUNCTIONS = tuple(FUNCTION_NAMES)
# How many trait descriptions each rank contributes to a profile (Xie et al., Human Simulacra).
TRAITS_PER_RANK = (4, 3, 2, 1, 1, 2, 3, 4)
QUESTION_KINDS = {"cloze": "Fill in the answer", "single": "Single choice", "multiple": "Multiple choice"}


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Attributes(Value):
    age: int
    gender: str
    occupation: str
    hobbies: list[str]
    family: str
    education: str
    short_term_goals: list[str]
    long_term_goal: str


class Profile(Attributes):
    name: str
    birth_date: str
    traits: list[str]
    # Jung's eight functions, strongest first; None when it cannot be worked out.
    ranking: list[str] | None = None

    def facts(self) -> list[tuple[str, str]]:
        """Everything but the personality, as labelled lines for a page or a prompt."""
        lines = [
            ("Name", self.name),
            ("Age", str(self.age)),
            ("Gender", self.gender),
            ("Date of birth", self.birth_date),
            ("Occupation", self.occupation),
            ("Hobbies", "; ".join(self.hobbies)),
            ("Family", self.family),
            ("Education", self.education),
            ("Short-term goals", "; ".join(self.short_term_goals)),
            ("Long-term goal", self.long_term_goal),
        ]
        return [(label, value) for label, value in lines if value]


class Chapter(Value):
    title: str
    first_paragraph: int


class Story(Value):
    """Paragraphs are numbered from 0 wherever they are referred to."""

    paragraphs: list[str]
    chapters: list[Chapter] = []

    @property
    def text(self) -> str:
        return "\n\n".join(self.paragraphs)

    @property
    def words(self) -> int:
        return sum(len(paragraph.split()) for paragraph in self.paragraphs)


class Memory(Value):
    summary: str
    content: str
    thinking: str
    emotion: str
    paragraphs: list[int] = []


class Question(Value):
    """A cloze question lists the answers it accepts; a choice question keys its options by position, from 0."""

    kind: Literal["cloze", "single", "multiple"]
    text: str
    accepted: list[str] = []
    options: list[str] = []
    key: list[int] = []
    paragraphs: list[int] = []


class Content(Value):
    profile: Profile
    biography: str
    story: Story
    memories: list[Memory]
    questions: list[Question]
