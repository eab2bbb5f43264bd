"""Schemathesis holds the API to its OpenAPI document. For a longer search, set API_EXAMPLES and API_SEED."""

import os

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis.core.failures import FailureGroup

from simulacra_site.api.v1.site import openapi_document
from simulacra_site.privacy.bank import asking, grants
from tests.factories import finish_jobs
from tests.privacy.banking import regrant

EXAMPLES, SEED = int(os.environ.get("API_EXAMPLES", 2)), int(os.environ.get("API_SEED", 1))


@pytest.fixture
def site(lab):
    """As Django's test client does, keep the test's connection open between requests."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield WSGIHandler()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def test_every_operation_keeps_to_the_document(program, lab, site):
    access = grants.apply(bank=lab.bank, user=program.user, institution="Here", purpose="Tea", ethics="1", wanted=3)
    regrant(access, 3)
    request = asking.ask_fixed(access=access, instrument="Drinks@1")
    finish_jobs()
    ids = {**lab.ids, "access_id": str(access.pk), "request_id": str(request.pk)}
    schema = schemathesis.openapi.from_dict(openapi_document())
    schema.app = site
    schema.config.generation.update(with_security_parameters=False)
    schema.config.update(base_url="http://localhost")
    # The document cannot say that an id must exist, or what a rule will refuse.
    schema.config.checks.positive_data_acceptance.expected_statuses = ["2XX", "404", "409", "422"]
    served, failures = set(), []

    def check(case):
        with transaction.atomic():
            response = case.call_and_validate(headers={"Authorization": f"Bearer {program.secret}"})
            transaction.set_rollback(True)
        return response.status_code

    operations = [each.ok() for each in schema.get_all_operations()]
    for operation in operations:
        name = operation.definition.raw["operationId"]
        known = {**ids, "name": lab.names.get(name)}
        real = {each.name: known[each.name] for each in operation.path_parameters}
        body = {"body": lab.bodies[name], "media_type": "application/json"} if name in lab.bodies else {}
        if check(operation.Case(path_parameters=real, headers={"Idempotency-Key": name}, **body)) < 300:
            served.add(name)
        cases = st.one_of(
            operation.as_strategy(path_parameters=real),
            operation.as_strategy(generation_mode=schemathesis.GenerationMode.NEGATIVE),
        )

        @seed(SEED)
        @settings(
            max_examples=EXAMPLES,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(cases)
        def search(case):
            check(case)

        try:
            search()
        except FailureGroup as failure:
            failures.append(failure)

    if failures:
        raise BaseExceptionGroup("Schemathesis found these.", failures)
    assert len(served) == len(operations), "Each answer's own schema was checked too."
