"""What a draft's pages show of its answers. Scanning many takes a while; opening the study always does it afresh."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from experiments.reports.keeping import Keepable
from judging import key
from judging.key import Answer
from judging.models import Seat, Study
from judging.opening import first_packets, guess_options, obstacles
from judging.panels import seated_conflicts
from judging.selection import Selection, select
from judging.workload import estimate
from simulacra_site.jobs.steps import tell

# Below this, scanning them takes well under a second.
FEWEST_ANSWERS_STORED = 1000
EXAMPLES = 20


class OfDraft(Keepable):
    """Its first argument is the study's id."""

    def study(self) -> Study:
        return Study.objects.get(pk=self.arguments[0])

    def is_large(self) -> bool:
        return key.count_answers(self.study()) >= FEWEST_ANSWERS_STORED

    def sources(self) -> list[Any]:
        """Answers come and go only with their method, and never change."""
        study = self.study()
        return [
            list(Study.objects.filter(pk=study.pk).values()),
            [(arm.pk, arm.label, arm.description) for arm in key.arms_of(study)],
            sorted(each.pk for each in key.decisions_of(study).values()),
        ]


class DraftSummary(OfDraft):
    """Its one part is "page"."""

    @classmethod
    def of(cls, study: Study) -> "DraftSummary":
        return cls(study.project_id, str(study.pk))

    def title(self) -> str:
        return f"what study {self.study().number} will show its judges"

    def sources(self) -> list[Any]:
        study = self.study()
        seats = Seat.objects.filter(case__study=study).order_by("pk").values_list("case", "side", "judge")
        return [*super().sources(), list(seats), list(map(str, seated_conflicts(study)))]

    def work_out(self) -> dict[str, Any]:
        selection = select(study := self.study())
        tell("Making up the packets", 0.6)
        portfolios, scenarios = first_packets(selection)
        first = next(iter(portfolios), None)
        page = {
            "shown": len(selection.shown),
            "shown_by_arm": dict(Counter(str(answer.arm_id) for answer in selection.shown)),
            "left_out": len(selection.left_out),
            "omissions": selection.omissions,
            "obstacles": obstacles(study, selection),
            "loads": {str(judge): asdict(load) for judge, load in estimate(study, portfolios, scenarios).items()},
            "findings": _findings(selection),
            "first_portfolio": first and {"case": first.case_id, "content": first.content},
            "guess_options": guess_options(selection),
        }
        return {"page": page}


def _findings(selection: Selection) -> list[dict[str, Any]]:
    def example(answer: Answer) -> dict[str, Any]:
        return {
            "case": answer.case.name,
            "number": answer.number,
            "text": answer.text,
            "shown": selection.shown.get(answer),
        }

    return [
        {
            "id": finding.id,
            "summary": finding.summary,
            "choices": [(each.value, each.label) for each in finding.choices],
            "decision": decision and {"choice": decision.choice, "reason": decision.reason},
            "count": len(finding.answers),
            "examples": list(map(example, finding.answers[:EXAMPLES])),
        }
        for finding, decision in selection.findings
    ]
