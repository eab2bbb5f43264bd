"""A project's menu: who is offered which page, and which entry a page lies under."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Entry:
    label: str
    route: str
    # Besides the route's own namespace: other namespaces, and single routes.
    also: tuple[str, ...] = ()
    within: tuple["Entry", ...] = ()

    def holds(self, view_name: str) -> bool:
        names = {self.route.split(":")[0], *self.also}
        return bool({view_name, view_name.split(":")[0]} & names) or any(each.holds(view_name) for each in self.within)


_HOME = Entry("Home", "overview")
_CHARACTERS = Entry("Characters", "characters:index", ("transfer:upload", "transfer:result", "transfer:export"))
_WORKSHOP = Entry("Workshop", "workshop:index")
_TRANSCRIPTS = Entry("Transcripts", "transcripts:index", ("transfer:people",))
_ABOUT_PARTICIPANTS = (
    Entry("Interviews", "interviews:index"),
    _TRANSCRIPTS,
    Entry("Agents", "agents:index", ("populations",)),
    Entry("Consent", "consent:index"),
    Entry("Agent bank", "banking:index"),
)
# The first role that someone holds gives their menu.
_MENUS = {
    "researcher": (
        _HOME,
        _CHARACTERS,
        _WORKSHOP,
        Entry("Participants", "interviews:index", within=_ABOUT_PARTICIPANTS),
        Entry("Chat", "chat:index"),
        Entry("Experiments", "runs:index", ("waves", "matches")),
        Entry("Studies", "studies:index", ("agreement",)),
        Entry("Ledger", "ledger:index"),
        Entry("People", "people:index"),
    ),
    "reviewer": (_HOME, _CHARACTERS, _WORKSHOP, _TRANSCRIPTS),
}


def menu_of(roles: Collection[str]) -> tuple[Entry, ...]:
    return next((menu for role, menu in _MENUS.items() if role in roles), (_HOME,))
