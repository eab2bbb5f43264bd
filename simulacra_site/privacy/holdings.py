"""What becomes of each table that can hold a person's material when they withdraw.

One that leads to a person and is not listed is deleted from all the same. A test fails until every table is either in
`HOLDINGS` or in `UNLINKED`.
"""

from dataclasses import dataclass
from enum import Enum

from simulacra_site.privacy.paths import Table


class Fate(Enum):
    DELETED = "deleted"
    BLANKED = "blanked"
    KEPT = "kept"


@dataclass(frozen=True)
class Holding:
    fate: Fate = Fate.DELETED
    # What the participant's page and download call it. Only for a table whose rows are each about one person.
    shown_as: str = ""


def shown(name: str) -> Holding:
    return Holding(shown_as=name)


# Reaches the participant as a use, or holds no words of its own.
DELETED = Holding()
KEPT = Holding(Fate.KEPT)

HOLDINGS: dict[str, Holding] = {
    "interviews.Consent": shown("Records of consent"),
    "interviews.Transcript": shown("Versions of your transcript"),
    "interviews.Redaction": shown("A reviewer’s decisions on words in your transcript"),
    "interviews.Answer": shown("Answers to surveys and games"),
    "interviews.Member": shown("Sets of participants that you were put in"),
    # A keyed hash, so that an import cannot bring them back.
    "interviews.Mark": KEPT,
    "sittings.Sitting": shown("Invitations to an interview"),
    "sittings.Turn": shown("Interview questions, with your answers and the notes on them"),
    "sittings.Recording": shown("Spoken answers"),
    "sittings.Utterance": DELETED,
    "sittings.Mishap": shown("Faults during your interview"),
    "waves.Enrolment": shown("Invitations to a survey"),
    "waves.Sheet": shown("Parts of a survey that you began"),
    "workshop.ParagraphNote": DELETED,
    "simulation.Agent": shown("Agents built from your material"),
    "simulation.Vector": DELETED,
    "simulation.Notes": shown("Notes that a model wrote on your transcript"),
    "simulation.Passage": shown("Passages of your transcript, indexed for search"),
    "simulation.Conversation": DELETED,
    "simulation.Speaker": DELETED,
    "simulation.Turn": DELETED,
    "simulation.Utterance": DELETED,
    "simulation.Recollection": DELETED,
    "experiments.Item": DELETED,
    "experiments.Trial": DELETED,
    "experiments.Response": DELETED,
    "experiments.Score": DELETED,
    "matches.Match": DELETED,
    "matches.Seat": DELETED,
    "matches.Move": DELETED,
    "validation.StoredReport": DELETED,
    "judging.Case": DELETED,
    "judging.Seat": DELETED,
    "judging.Attempt": DELETED,
    "judging.Waiver": DELETED,
    "judging.Answer": DELETED,
    "judging.Packet": DELETED,
    "judging.Entry": DELETED,
    "judging.Task": DELETED,
    "judging.Correction": DELETED,
    "judging.Draft": DELETED,
    "judging.Flag": DELETED,
    "judging.ModelAnswer": DELETED,
    "llm.Block": DELETED,
    "llm.HeldVectors": DELETED,
    # Its text goes, and what it cost stays.
    "llm.Call": Holding(Fate.BLANKED),
    "privacy.BankConsent": shown("Choices about the agent bank"),
    "privacy.Member": DELETED,
    "privacy.LostUse": DELETED,
    "privacy.Release": DELETED,
    "api.Completion": DELETED,
    "privacy.Withdrawal": KEPT,
    "privacy.Export_people": KEPT,
}

# Tables with no link to a person, under the reason why nothing of theirs stays there.
UNLINKED: dict[str, str] = {
    "Withdrawal blanks the person's part of it": "interviews.Participant experiments.Run jobs.Job jobs.Item",
    "Imports of people and of their answers leave no record here": "transfer.Import",
    "At most their id, or counts": "accounts.Event accounts.Sighting llm.Tally privacy.Export",
    "A label that ten or more people share": "privacy.Cohort",
    "The digest of a question, whoever was asked it": "simulation.Route",
    "Accounts and settings; participants have no account": """
        auth.Permission auth.Group auth.Group_permissions contenttypes.ContentType sessions.Session
        django_rq.Dashboard accounts.Project accounts.User accounts.Membership accounts.Link llm.Endpoint
        llm.LanguageModel privacy.Bank privacy.Access api.Token api.Hold api.Receipt""",
    "What researchers wrote or chose": """
        interviews.Population sittings.Script sittings.Round sittings.ConsentForm sittings.Quota simulation.PromptSet
        experiments.Condition library.Entry library.Version validation.DemographicItem matches.RepeatedGame
        waves.Survey waves.Part privacy.Request""",
    "Invented characters": """
        characters.Character characters.CharacterVersion workshop.Policy workshop.PoolVersion workshop.Draw
        workshop.Candidate workshop.Draft workshop.Stage workshop.Revision workshop.Review workshop.Sealing
        workshop.Mark workshop.Comment workshop.Attention workshop.Piece workshop.ModelCheck""",
    "Studies, which take only characters": """
        judging.Study judging.Judge judging.Source judging.Arm judging.ScanDecision""",
}


def fate_of(table: Table) -> Fate:
    return HOLDINGS.get(table._meta.label, DELETED).fate
