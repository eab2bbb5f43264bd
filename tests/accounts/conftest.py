import django_rq
import pytest

from simulacra_site.accounts.models import User
from simulacra_site.accounts.roles import grant

PASSWORD = "a long enough phrase"


@pytest.fixture(autouse=True)
def no_attempts_yet(db):
    redis = django_rq.get_connection("work")
    for key in redis.scan_iter("simulacra:attempts*"):
        redis.delete(key)


@pytest.fixture
def ada(project):
    user = User.objects.create_user("ada@example.org", PASSWORD, name="Ada")
    grant(user=user, project=project, roles=["researcher"])
    return user
