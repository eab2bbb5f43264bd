"""Lists that are paged by subject hold every row once, in order, wherever a page ends."""

from django.core.paginator import Paginator

from experiments.models import Item, Trial
from experiments.trial_lists import filtered_trials, paired_rows
from tests.factories import make_version


def every_row(rows, size):
    return [row for page in Paginator(rows, size) for row in page]


def test_trials_and_pairs(run, versions, project):
    # Two of one name.
    third = make_version(project)
    one, other = run(versions=[*versions, third]), run(versions=[versions[0], third], repeats=2, methods=["none"])
    order = ("item__subject_name", "item__subject", "item__position", "condition__position", "repetition")
    sides = [one.conditions.last(), other.conditions.get()]
    pairs = paired_rows(sides, Item.objects.all())
    keys = sides[1].trials.order_by(*order).values_list("item__subject", "item__position", "item__text", "repetition")

    for size in (4, 6, 7):
        assert every_row(filtered_trials(one, {}), size) == list(Trial.objects.filter(item__run=one).order_by(*order))
        assert every_row(pairs, size) == list(keys)
    assert len(pairs) == 12
