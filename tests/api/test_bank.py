from simulacra_site.privacy.bank import asking
from simulacra_site.privacy.bank.models import Request
from simulacra_site.privacy.models import Export
from simulacra_site.privacy.withdrawal import withdraw
from tests.api.calling import Program
from tests.factories import finish_jobs
from tests.privacy.banking import TEA, join, make_access, make_bank

QUESTIONS = {"title": "Tea", "questions": TEA}


def test_each_tier_gets_only_what_its_pages_show(project, researcher, fake_model):
    bank = make_bank(project)
    in_groups, in_the_open = join(project, 10, tier=2), join(project, 2, tier=3)
    access = make_access(bank, 3)
    outsider, desk = Program(access.user, project), f"/bank/accesses/{access.pk}"

    proposed, again = (outsider.post(f"{desk}/proposals", QUESTIONS, key="p") for _ in range(2))
    assert again == proposed
    assert (proposed["status"], proposed["sections"], fake_model.requests) == ("proposed", [], [])
    asking.review(request=Request.objects.get(), approve=True, by=researcher)
    finish_jobs()
    asked = outsider.post(f"{desk}/questions", QUESTIONS)
    finish_jobs()

    groups, singly = (outsider.get(f"{desk}/requests/{each['id']}") for each in (proposed, asked))
    assert "Agent " not in str(groups["sections"]) and 10 in groups["sections"][-1]["tables"][0]["rows"][0]
    assert [row[0][:6] for row in singly["sections"][0]["tables"][0]["rows"]] == ["Agent "] * 2
    everything = str([groups, singly, outsider.get(f"{desk}/requests"), outsider.get("/token")])
    assert not any(str(each.pk) in everything or str(each) in everything for each in [*in_groups, *in_the_open])
    assert [set(each.people.all()) for each in Export.objects.order_by("created_at")] == [
        set(in_groups),
        set(in_the_open),
    ]

    withdraw(participant=in_groups[0])

    retired = outsider.get(f"{desk}/requests/{proposed['id']}")
    assert retired["sections"] == [] and "Delete your copies" in retired["warnings"][0]
