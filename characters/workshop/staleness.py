"""What a change to an earlier stage touches in a later one, so that only that is rebuilt."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from characters.content import Profile
from characters.workshop.passages import Passage, by_id, paragraph, put_back, sources_of
from characters.workshop.shapes import FACT_FIELDS, Kind
from characters.workshop.stages import Material
from characters.workshop.writing.memories import blank_memories
from characters.workshop.writing.wording import PROMPTS
from simulacra_site.llm.prompts import fill

STEM = 5
_COMMON = frozenset(
    {"with", "without", "their", "them", "from", "that", "this", "have", "some", "more", "family", "years", "under"}
)


@dataclass(frozen=True)
class Change:
    """To one fact of the profile."""

    name: str
    removed: list[str]
    added: list[str]

    def __str__(self) -> str:
        gone, come = (", ".join(f"“{value}”" for value in values) for values in (self.removed, self.added))
        told = f"{gone} became {come}" if gone and come else f"{gone} was removed" if gone else f"{come} was added"
        return f"{FACT_FIELDS[self.name].label}: {told}."


@dataclass
class Rebuilding:
    """The stage with what needs no model already done, and an instruction for each passage that needs one."""

    passages: list[Passage]
    plan: dict[str, str] = field(default_factory=dict)

    def tell(self, passage: Passage, instruction: str) -> None:
        self.plan[passage.id] = f"{self.plan.get(passage.id, '')} {instruction}".strip()


def changes_between(old: Profile, new: Profile) -> list[Change]:
    def values(profile: Profile, name: str) -> list[str]:
        value = getattr(profile, name)
        listed = [" ".join(value or ())] if name == "ranking" else value if isinstance(value, list) else [str(value)]
        return list(filter(None, listed))

    # A new ranking brings twenty new traits, which say no more than it does.
    names = [name for name in FACT_FIELDS if name != "traits" or old.ranking == new.ranking]
    pairs = ((name, values(old, name), values(new, name)) for name in names)
    changes = (
        Change(name, [each for each in was if each not in now], [each for each in now if each not in was])
        for name, was, now in pairs
    )
    return [change for change in changes if change.removed or change.added]


def plan_rebuilding(kind: Kind, old: Material, new: Material) -> Rebuilding:
    """`old` is the stale revision with what it was built on; `new` has the earlier stages as they are now."""
    changes = [change for change in changes_between(old.profile, new.profile) if change.name != "name"]
    rebuilding = Rebuilding(_renamed(old[kind], old, new))
    if kind == Kind.BIOGRAPHY:
        _follow_profile(rebuilding, changes, may_add=True)
    elif kind == Kind.STORY:
        _follow_biography(rebuilding, _renamed(old[Kind.BIOGRAPHY], old, new), new[Kind.BIOGRAPHY])
        _follow_profile(rebuilding, changes, may_add=False)
    else:
        _follow_story(kind, rebuilding, old, new, changes)
    return rebuilding


def from_biography(passage: Passage) -> Passage:
    """A paragraph as it enters the story. Those that grow out of it inherit its source."""
    return passage.but(sources=sources_of([passage]), problem="", edited=False)


def _stems(text: str) -> set[str]:
    words = re.findall(r"\w+", text.casefold())
    telling = [word for word in words if word.isdecimal() or (len(word) > 3 and word not in _COMMON)]
    return {word[:STEM] for word in telling or words}


def _mentions(passage: Passage, values: Iterable[str]) -> bool:
    """Whether it has more than half of the telling words of any value, in any inflection."""
    words = {word[:STEM] for word in re.findall(r"\w+", passage.whole_text.casefold())}
    return any(2 * len(stems & words) > len(stems) for stems in map(_stems, values))


def _touched_by(change: Change, passage: Passage) -> bool:
    if change.name == "birth_date":
        return _mentions(passage, [value[:4] for value in change.removed])
    return change.name == "gender" or (change.name != "ranking" and _mentions(passage, change.removed))


def _renamed(passages: Sequence[Passage], old: Material, new: Material) -> list[Passage]:
    was, now = old.profile.name.split(), new.profile.name.split()
    if was == now:
        return list(passages)
    names = {was[-1]: now[-1], was[0]: now[0], old.profile.name: new.profile.name}
    pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})\b")
    return [
        each.but(fields={key: pattern.sub(lambda found: names[found[0]], text) for key, text in each.fields.items()})
        for each in passages
    ]


def _follow_profile(rebuilding: Rebuilding, changes: Sequence[Change], *, may_add: bool) -> None:
    for change in changes:
        touched = [each for each in rebuilding.passages if _touched_by(change, each)]
        for passage in touched:
            rebuilding.tell(passage, fill(PROMPTS["follow_profile"], change=change))
        if may_add and change.added and not touched and change.name not in ("age", "birth_date", "ranking"):
            rebuilding.passages.append(paragraph(""))
            rebuilding.tell(rebuilding.passages[-1], fill(PROMPTS["follow_addition"], change=change))


def _follow_biography(rebuilding: Rebuilding, old: Sequence[Passage], new: Sequence[Passage]) -> None:
    was, now = by_id(old), by_id(new)
    story = [each for each in rebuilding.passages if not set(each.sources) & (set(was) - set(now))]
    for place, source in enumerate(new):
        family = [each for each in story if source.id in each.sources]
        if source.id not in was:
            earlier = {each.id for each in new[:place]}
            ends = [index + 1 for index, each in enumerate(story) if earlier & set(each.sources)]
            story.insert(max(ends, default=len(story) if earlier else 0), from_biography(source))
        elif family and was[source.id].text != source.text:
            before = was[source.id].text
            if untouched := next((each for each in family if each.text == before), None):
                story[story.index(untouched)] = untouched.with_fields(text=source.text)
            dropped = _stems(before) - _stems(source.text)
            others = [each for each in family if each is not untouched]
            for passage in [each for each in others if _mentions(each, dropped)] or ([] if untouched else others[:1]):
                rebuilding.tell(passage, fill(PROMPTS["follow_biography"], old=before, new=source.text))
    rebuilding.passages = story


def _follow_story(kind: Kind, rebuilding: Rebuilding, old: Material, new: Material, changes: Sequence[Change]) -> None:
    story, was = new[Kind.STORY], by_id(_renamed(old[Kind.STORY], old, new))
    now, kept = by_id(story), []
    for passage in rebuilding.passages:
        sources = [now[key] for key in passage.sources if key in now]
        if kind == Kind.MEMORIES and passage.sources and not sources:
            continue
        moved = len(sources) < len(passage.sources) or any(
            each.id not in was or was[each.id].text != each.text for each in sources
        )
        if moved or any(_outdates(kind, change, passage) for change in changes):
            rebuilding.tell(passage, "")
        kept.append(passage.but(sources=sources_of(sources)))
    if kind == Kind.MEMORIES:
        for is_new, run in groupby(story, key=lambda each: each.id not in was):
            for blank in blank_memories(list(run)) if is_new else []:
                kept = _in_story_order(kept, blank, story)
                rebuilding.tell(blank, "")
    rebuilding.passages = kept


def _outdates(kind: Kind, change: Change, passage: Passage) -> bool:
    if kind == Kind.MEMORIES:
        return change.name == "ranking" or (change.name != "gender" and _touched_by(change, passage))
    # A wrong option may have become true.
    return _mentions(passage, change.removed + change.added) and change.name != "ranking"


def _in_story_order(memories: list[Passage], new: Passage, story: Sequence[Passage]) -> list[Passage]:
    places = {each.id: place for place, each in enumerate(story)}
    first = min(places[key] for key in new.sources)
    earlier = [each for each in memories if all(places[key] < first for key in each.sources)]
    return put_back(memories, [new], as_in=earlier)
