"""Two pages' drafts become one that lacks the words of neither."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulacra_site.drafts import to_store


@pytest.mark.parametrize(
    ("stored", "typed", "known", "expected"),
    [
        ("By the sea.", "Inland.", [], "Inland."),
        ("By the sea.", "Inland.", ["By the sea.\r\n"], "Inland."),
        ("By the sea.", "", ["By the sea."], ""),
        ("By the sea.", "", [""], "By the sea."),
        ("By the sea.", "By the sea. Then inland.", [""], "By the sea. Then inland."),
        ("I grew up inland.", "I", [""], "I grew up inland.\n\nI"),
        ("By the sea.\n\nIn Leeds.", "By a lake.", ["By the sea."], "By a lake.\n\nIn Leeds."),
        ("By the sea. In Leeds.", "By a lake.", ["By the sea."], "By the sea. In Leeds.\n\nBy a lake."),
    ],
)
def test_what_is_stored(stored, typed, known, expected):
    assert to_store(stored, typed, known=known) == expected


def texts(letters):
    return st.lists(st.sampled_from([*letters, " ", "\n", "\n\n"]), max_size=8).map("".join)


@given(shared=texts("ab"), added=texts("xy"), typed=texts("abc"))
def test_neither_pages_new_words_are_lost_and_sending_twice_changes_nothing(shared, added, typed):
    once = to_store(shared + added, typed, known=[shared])

    assert typed.strip() in once
    assert added.strip() in once
    assert to_store(once, typed, known=[shared, typed]).strip() == once.strip()
