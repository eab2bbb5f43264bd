"""A download cannot be refused halfway, so the published layout must hold whatever character can be stored."""

import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from characters.content import Chapter, Content, Memory, Profile, Question, Story
from characters.models import Character, CharacterVersion
from characters.versions import seal
from simulacra_site.text import clean_text, printable
from simulacra_site.transfer.arrivals import require_sound
from simulacra_site.transfer.formats.published.reading import read
from simulacra_site.transfer.formats.published.writing import published_files
from simulacra_site.transfer.sources import InMemory

# What a reader takes for nothing, for markup, for another encoding or for another kind of file.
AWKWARD = [
    *("", " ", "\n", "\x1c", "\x85", "\u2028", "\ufeff", "NULL", ".", "/", "A. ", "- ", ", ", "Ada"),
    *("Chapter Title:", "chapter tıtle:", "version https://git-lfs.", "Ã©", "\ufffd", "\x01", "PK\x03\x04", "%PDF-"),
]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=3).map("".join).map(clean_text)
words = texts.filter(str.strip)
some = st.lists(texts, max_size=3)
questions = st.builds(Question, kind=st.just("cloze"), text=texts, accepted=st.lists(words, min_size=1, max_size=2))
questions |= st.builds(
    Question,
    kind=st.sampled_from(["single", "multiple"]),
    text=texts,
    options=st.lists(texts, min_size=2, max_size=3),
    key=st.just([1]),
)
contents = st.builds(
    Content,
    profile=st.builds(
        Profile,
        name=texts.filter(lambda name: printable(name).strip()),
        age=st.integers(0, 150),
        **dict.fromkeys(["gender", "occupation", "family", "education", "long_term_goal", "birth_date"], texts),
        **dict.fromkeys(["hobbies", "short_term_goals", "traits"], some),
    ),
    biography=texts,
    story=st.builds(
        Story,
        paragraphs=st.lists(texts, min_size=1, max_size=3).filter(lambda each: "".join(each).strip()),
        chapters=st.lists(st.builds(Chapter, title=texts, first_paragraph=st.just(0)), max_size=2),
    ),
    memories=st.lists(st.builds(Memory, summary=texts, content=texts, thinking=texts, emotion=texts), max_size=2),
    questions=st.lists(questions, max_size=3),
)


@pytest.mark.django_db
@settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES") or 100),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(content=contents)
def test_it_comes_back_as_it_was(project, content):
    require_sound(content, "The example")
    character = Character.objects.create(project=project, name=content.profile.name)
    version = seal(character=character, content=content, status=CharacterVersion.Status.IMPORTED)

    files = {name: b"".join(pieces) for name, pieces in published_files([version])}

    [arrival] = read(InMemory(files, "The export")).arrivals
    assert arrival.content == content
