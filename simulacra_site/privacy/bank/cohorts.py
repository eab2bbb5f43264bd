"""Who is asked, and in which fixed groups.

Each stratum is dealt, once, into cohorts of at least ten, and every figure for a group is a sum over whole cohorts. So
is any total of figures, or any difference between two reports, which therefore never comes down to fewer than ten.
"""

import secrets
from collections import Counter, defaultdict
from collections.abc import Sequence

from django.db import transaction

from characters.interviews.demographics import CORE, core_facts, plain_name
from characters.interviews.models import Participant
from experiments.casting import consent_refusals
from simulacra_site.privacy.bank.grants import locked
from simulacra_site.privacy.bank.models import SMALLEST_GROUP, Bank, Cohort, Member, Tier
from simulacra_site.privacy.choices import with_bank_tier
from simulation.agents import Setup
from simulation.methods.registry import method_named
from simulation.people.fitting import lack
from simulation.subjects import people_as_subjects

EVERYONE = "Everyone"
AGE_BANDS = ((55, "55 or over"), (35, "35 to 54"), (0, "under 35"))


def facts_of(demographics: dict[str, object]) -> dict[str, str]:
    given = {plain_name(name): str(value).strip() for name, value in demographics.items() if value}
    return given | core_facts(demographics)


def names_to_split_by(demographics: dict[str, object]) -> set[str]:
    """Less any that is only another name for a core fact."""
    core = core_facts(demographics)
    renamed = {(name, value) for fact, value in core.items() for name in CORE[fact] if name != fact}
    return {name for name, value in facts_of(demographics).items() if (name, value) not in renamed}


def stratum_of(participant: Participant, names: Sequence[str]) -> str:
    facts = facts_of(participant.demographics)
    if (age := facts.get("age", "").removesuffix(".0")).isdecimal():
        facts["age"] = next(band for lowest, band in AGE_BANDS if float(age) >= lowest)
    return "; ".join(f"{name}: {facts.get(name, '').casefold() or 'not given'}" for name in names) or EVERYONE


def available(bank: Bank) -> dict[Participant, int]:
    """Those whose agent the bank could ask now, each with the highest tier that they agreed to."""
    people = list(with_bank_tier(bank.project.participants.all()).filter(bank_tier__gt=0))  # type: ignore[misc]
    method, subjects = method_named(bank.method), people_as_subjects(people)
    # By the launch's own rules: a launch that refused someone would name them to the outside researcher.
    barred = consent_refusals(subjects, [Setup(bank.method, bank.model)])
    fitting = {each.id for each in subjects if not lack(method, each)}
    return {each: each.bank_tier for each in people if each.pk in fitting and each.pk not in barred}  # type: ignore[attr-defined]


def form_cohorts(bank: Bank, people: dict[Participant, int]) -> None:
    """From those who are in none yet, wherever ten of one stratum agreed to the same. Lock the bank first."""
    placed = set(Member.objects.filter(cohort__bank=bank).values_list("participant", flat=True))
    waiting = defaultdict(list)
    for participant, tier in people.items():
        if participant.pk not in placed:
            waiting[stratum_of(participant, bank.strata), tier].append(participant)
    for (stratum, _), own in waiting.items():
        secrets.SystemRandom().shuffle(own)
        number = len(own) // SMALLEST_GROUP
        for start in range(number):
            members = own[start::number]
            cohort = Cohort.objects.create(bank=bank, stratum=stratum, size=len(members))
            Member.objects.bulk_create(Member(participant=each, cohort=cohort) for each in members)


def reached(bank: Bank, people: dict[Participant, int], tier: int) -> list[Participant]:
    """Whom a request is put to. For groups, that is each cohort that can be asked to the last person."""
    if tier == Tier.OPEN:
        return [each for each, agreed in people.items() if agreed == Tier.OPEN]
    by_id = {each.pk: each for each in people}
    found: dict[Cohort, list[Participant]] = defaultdict(list)
    for member in Member.objects.filter(cohort__bank=bank).select_related("cohort"):
        if (participant := by_id.get(member.participant_id)) and people[participant] >= tier:
            found[member.cohort].append(participant)
    asked = []
    for cohort, members in found.items():
        # Individual answers could be subtracted from the cohort's, which must still leave ten, or none.
        private = sum(people[each] < Tier.OPEN for each in members)
        if len(members) == cohort.size and not 0 < private < SMALLEST_GROUP:
            asked += members
    return sorted(asked, key=lambda each: each.number)


@transaction.atomic
def reach_by_tier(bank: Bank) -> list[tuple[str, int, int]]:
    """For each tier, how many agreed to it and how many a request would reach. Cohorts formed here are not kept."""
    agreed = Counter(with_bank_tier(bank.project.participants.all()).values_list("bank_tier", flat=True))  # type: ignore[misc]
    people = available(locked(bank))
    form_cohorts(bank, people)
    rows = [
        (tier.label, sum(agreed[each] for each in Tier if each >= tier), len(reached(bank, people, tier)))
        for tier in Tier
    ]
    transaction.set_rollback(True)
    return rows
