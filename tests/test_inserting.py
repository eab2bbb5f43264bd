from decimal import Decimal

from django.forms.models import model_to_dict
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from simulacra_site.inserting import insert
from simulacra_site.jobs.models import Job
from simulacra_site.text import clean_text

TEXT = st.text(max_size=20).map(clean_text) | st.sampled_from(["%s", "{}", "null", "'; --", '"1"', "\\u0000"])
JSON = st.recursive(
    TEXT | st.integers() | st.booleans(),
    lambda inner: st.lists(inner | st.none()) | st.dictionaries(TEXT, inner),
    max_leaves=4,
)


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(title=TEXT, arguments=JSON, seconds=st.floats(allow_nan=False, allow_infinity=False))
def test_a_row_is_stored_as_django_would_store_it(project, title, arguments, seconds):
    fields = {"title": title, "arguments": arguments, "working_seconds": seconds, "cost": Decimal("1E-8"), "total": 1}
    usual = Job.objects.create(project=project, **fields)
    quick = Job(project=project, created_at=usual.created_at, **fields)

    insert([quick])

    usual, quick = (Job.objects.get(pk=each.pk) for each in (usual, quick))
    assert (model_to_dict(quick), quick.created_at) == (model_to_dict(usual), usual.created_at)
