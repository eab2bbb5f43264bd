from decimal import Decimal

import pytest
from django.template.loader import render_to_string

from simulacra_site.jobs.models import Job


@pytest.mark.parametrize(
    ("cost", "unpriced", "words"),
    [
        ("1.5", 0, "cost $1.50"),
        ("0.0016", 0, "cost under $0.01"),
        ("0.0016", 1, "cost at least $0.0016"),
        ("0", 1, "cost unknown"),
    ],
)
def test_a_cost_that_is_partly_unknown_is_given_as_a_lower_bound(cost, unpriced, words):
    job = Job(cost=Decimal(cost), unpriced_calls=unpriced, budget=Decimal(2))

    assert render_to_string("jobs/cost.html", {"job": job}).split() == f"{words} of a budget of $2.00".split()


@pytest.mark.parametrize(("used", "is_said"), [("1.5", True), ("0", False)], ids=["paid", "free"])
def test_a_cost_says_that_it_lacks_the_calls_that_a_crash_lost(used, is_said):
    job = Job(cost=Decimal(used), budget_used=Decimal(used), was_interrupted=True)

    assert ("lost when a worker stopped" in render_to_string("jobs/cost.html", {"job": job})) == is_said
