from django.urls import reverse

from judging.models import Attempt
from tests.judging.building import judge_named


def test_a_test_failed_by_a_hair_does_not_read_as_the_pass_mark(study, staff):
    reader = judge_named(study, "R1")
    Attempt.objects.create(seat=reader.seats.first(), judge=reader, answers=[], percent=100 * 35 / 44, passed=False)

    page = staff.get(reverse("studies:judge", args=[study.project_id, study.pk, reader.pk]))

    assert "79% (not passed)" in page.text
