"""Who or what wrote each part of a version, and who approved it."""

from collections.abc import Iterable
from typing import NamedTuple

from characters.models import CharacterVersion
from characters.workshop.models import Draft, Review, Revision, Sealing
from characters.workshop.shapes import Kind
from characters.workshop.stages import Material

NOBODY = "Nobody here"


class Provenance(NamedTuple):
    part: str
    written_by: str
    approved_by: str


def provenance_of(version: CharacterVersion, kinds: Iterable[Kind] = Kind) -> list[Provenance]:
    sealing = Sealing.objects.filter(version=version).select_related("revision__stage__draft").first()
    if sealing is None:
        return [Provenance(kind.label, version.credit or "Not recorded", NOBODY) for kind in kinds]
    draft, revisions = sealing.revision.stage.draft, Material(sealing.revision).revisions
    return [_of_part(draft, kind, revisions[kind]) for kind in kinds]


def credit_for(draft: Draft, material: Material) -> str:
    history = [revision for last in material.revisions.values() for revision in _leading_to(last)]
    models = _listed(str(revision.model) for revision in history if revision.model)
    editors = _listed(str(revision.author) for revision in history if revision.origin == Revision.Origin.EDITED)
    hands = "; ".join(filter(None, [models and f"model-written by {models}", editors and f"edited by {editors}"]))
    if source := draft.copied_from:
        return f"{source.credit} Amended here{hands and ': ' + hands}.".strip()
    return f"Made here{hands and ': ' + hands}."


def _of_part(draft: Draft, kind: Kind, last: Revision) -> Provenance:
    history = _leading_to(last)
    reviews = Review.objects.filter(revision=last, verdict=Review.Verdict.APPROVED).select_related("reviewer")
    approvers = _listed(str(review.reviewer) for review in reviews)
    writers = [_writer(draft, each) for each in history]
    if source := history[0].copy_of:
        [before] = provenance_of(source, [kind])
        writers.insert(0, before.written_by)
        approvers = _listed([before.approved_by, approvers and f"amendments approved by {approvers}"], "; ")
    elif kind == Kind.STORY:
        # It starts as the biography, with whatever people wrote there.
        writers[:0] = [_writer(draft, each) for each in _leading_to(Material(last).revisions[Kind.BIOGRAPHY])]
    return Provenance(kind.label, _listed(writers, "; "), approvers)


def _leading_to(last: Revision) -> list[Revision]:
    """From the stage's beginning, or from the latest copy of a sealed version."""
    revisions = Revision.objects.filter(stage=last.stage_id, number__lte=last.number)
    history = list(revisions.select_related("author", "model").defer("data", "problems"))
    copies = [place for place, each in enumerate(history) if each.origin == Revision.Origin.COPIED]
    return history[max(copies, default=0) :]


def _writer(draft: Draft, revision: Revision) -> str:
    if revision.origin == Revision.Origin.DRAWN:
        return f"Drawn from version {draft.pool_version.number} of the pools ({draft.pool_version.pools.provenance})"
    if revision.origin == Revision.Origin.EDITED:
        return f"{revision.author} (by hand)"
    return f"{revision.model} (a model)" if revision.model else ""


def _listed(names: Iterable[str], separator: str = ", ") -> str:
    return separator.join(dict.fromkeys(filter(None, names)))
