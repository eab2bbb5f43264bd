"""The checks that need no model. Odile Marsh is 41, and was born on 9 March 1985."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from characters.checks import check_content
from characters.content import Memory, Question, Story
from tests.factories import make_content

CONTENT = make_content()


def kinds_in(*paragraphs):
    return [flag.kind for flag in check_content(CONTENT.profile, story=Story(paragraphs=list(paragraphs)))]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("refusal", "I’m sorry, but I can’t help with that."),
        ("refusal", "She left. As an AI language model, I have no childhood."),
        ("leftover", "Here is the expanded paragraph:"),
        ("leftover", "Sure! Here's a longer version."),
        ("leftover", "She left. Let me know if you would like more detail."),
        ("leftover", "She met [insert name] at the quay."),
        ("cut-off", "She rowed out to the buoy and"),
        ("cut-off", "She said, “Hold the rope."),
        ("name", "Odile Fenn took the helm."),
        ("name", "Ida Fenn was born beside the estuary."),
        ("name", "Ida Fenn's life is a testament to patience."),
        ("age", "Odile is 38 years old."),
        ("age", "Currently, at the age of 45, Odile keeps bees."),
        ("age", "When she was fifty-two, she sold the boat."),
        ("age", "In 2005, at the age of 12, Odile left school."),
        ("date", "Odile Marsh was born on March 19, 1985."),
        ("date", "Born in 1979, she grew up inland."),
        ("date", "In 1980, Odile started school."),
        ("race-or-nationality", "She grew up in an Irish family."),
        ("race-or-nationality", "Odile Marsh was born on March 9, 1985, in a small town in Portugal."),
        ("race-or-nationality", "She grew up in Porto, Portugal."),
        ("race-or-nationality", "She never went back to her native country."),
        ("race-or-nationality", "Odile is Nigerian, like her uncle."),
        ("race-or-nationality", "She was the only Black woman on the crew."),
    ],
)
def test_a_fault_is_flagged(kind, text):
    assert kinds_in(text) == [kind]


@pytest.mark.parametrize(
    "text",
    [
        "“I'm sorry, but I can't help with that,” the clerk said.",
        "I cannot help smiling when I think of it.",
        "He shouted, “Look out—”",
        "Odile Marsh was born on 9 March 1985, and is 41 now.",
        "Her mother was born in 1950. She was 70 when she died.",
        "Her uncle Bertram Marsh was born inland.",
        "She hopes to retire at the age of 60.",
        "She was fifty miles from home.",
        "She grew up in a port. Later she spent a week in Spain.",
        "In 1997, at twelve, Odile capsized.",
        "She bought a house built in 1890.",
        "She was proud of East Town's journey.",
        "She cooks Italian food, learns French and earned a black belt.",
    ],
)
def test_ordinary_writing_is_left_alone(text):
    assert kinds_in(text) == []


def test_a_clean_character_has_no_flags():
    assert check_content(**dict(CONTENT)) == []


def test_only_the_later_copy_of_a_paragraph_is_flagged():
    first = "After the flood she rebuilt the ferry landing with three neighbours and a borrowed crane."
    story = Story(paragraphs=[first, "She slept.", first.upper(), first.replace("crane", "winch")])

    assert [(flag.index, flag.message) for flag in check_content(biography=first, story=story)] == [
        (2, "This repeats paragraph 1 word for word."),
        (3, "This repeats most of paragraph 1."),
    ]


def test_flags_name_the_part_and_the_place_in_it():
    memory = Memory(summary="A swim", content="I swam.", thinking="I cannot fulfil this request.", emotion="Cold")
    question = Question(kind="single", text="Which?", options=["Odile is 90", "Golf", "golf."], key=[1])

    flags = check_content(CONTENT.profile, "She rows.\n\nOdile is 90.", None, [*CONTENT.memories, memory], [question])

    assert [(flag.part, flag.index, flag.kind, flag.quote) for flag in flags] == [
        ("biography", 1, "age", "Odile is 90"),
        ("memories", 2, "refusal", "I cannot fulfil this request."),
        ("questions", 0, "duplicate-option", "golf."),
    ]


PIECES = [
    "Odile ",
    "is 7",
    " was born in 1900",
    "I’m sorry, I can’t write",
    "“",
    "”",
    '"',
    ". ",
    "İ",
    "\n",
    "Irish man",
]


@settings(max_examples=100, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join), max_size=3))
def test_every_quote_is_in_its_paragraph(paragraphs):
    for flag in check_content(CONTENT.profile, story=Story(paragraphs=paragraphs)):
        assert flag.quote
        assert flag.quote in paragraphs[flag.index]
