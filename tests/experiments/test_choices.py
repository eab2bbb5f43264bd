import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experiments.instruments.choices import choice_format, listed, read_choices

OPTIONS = ["chess", "golf", "strongly agree", "agree", "A good friend", "I like it"]


@pytest.mark.parametrize(
    ("text", "positions"),
    [
        ("A good question! I pick B", [1]),
        ("B", [1]),
        ("b.", [1]),
        ("**(C)**", [2]),
        ("B. golf", [1]),
        ("The answer is A.", [0]),
        ("The answer is A because I like to think.", [0]),
        ("The answer is A good friend", [4]),
        ("I'd say I like it", [5]),
        ("A, B and D", [0, 1, 3]),
        ("A. chess\nD. agree", [0, 3]),
        ("I strongly agree.", [2]),
        ("Chess and golf, mostly.", [0, 1]),
        ('{"answer": ["A", "Golf"]}', [0, 1]),
        ('{"answer": ["A", "tennis"]}', []),
        ("Chess, but not golf.", []),
        ("I don't agree.", []),
        ("I would not pick B", []),
        ("A. no\nB. yes", []),
        ("chess: yes\ngolf: no", []),
        ("G", []),
        ("A hard one, that.", []),
        ("", []),
    ],
)
def test_choices_are_read_from_prose_or_left_unread(text, positions):
    assert read_choices(text, OPTIONS) == [OPTIONS[each] for each in positions]


@pytest.mark.parametrize(
    ("text", "due"),
    [("> 5 years.", ["> 5 years"]), ("B. > 5 years", ["> 5 years"]), ("5 years", []), ("Mine is > 5 years", [])],
)
def test_options_that_differ_only_by_a_sign_are_not_taken_for_each_other(text, due):
    assert read_choices(text, ["< 5 years", "> 5 years"]) == due


def test_two_answers_to_a_single_choice_are_unreadable():
    assert choice_format(OPTIONS, many=False).read("A or B") is None


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.permutations(OPTIONS), st.sets(st.integers(0, 5), min_size=1))
def test_lines_copied_from_the_list_are_read_as_those_options(options, positions):
    lines = listed(options).splitlines()

    assert read_choices("\n".join(lines[each] for each in sorted(positions)), options) == [
        options[each] for each in sorted(positions)
    ]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text(max_size=60))
def test_any_text_is_read_as_listed_options_or_not_at_all(text):
    assert set(read_choices(text, OPTIONS)) <= set(OPTIONS)
