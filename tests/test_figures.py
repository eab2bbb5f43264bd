import pytest

from simulacra_site.pages.templatetags.pages import figure
from simulacra_site.text import percent


@pytest.mark.parametrize(
    ("value", "digits", "shown"),
    [
        (0.475, 2, "0.48"),
        (0.47500000000000003, 2, "0.48"),
        (-0.475, 2, "−0.48"),
        (0.125, 2, "0.13"),
        (0.4749999, 2, "0.47"),
        (2.5, 0, "3"),
        (-0.004, 2, "0.00"),
    ],
)
def test_a_half_is_rounded_away_from_zero_however_it_was_worked_out(value, digits, shown):
    assert figure(value, digits) == shown


def test_a_percentage_is_rounded_as_a_figure_is():
    assert [percent(0.125), percent(0.285)] == ["13%", "29%"]
