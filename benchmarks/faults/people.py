"""Four people who work without a break: on characters, runs, studies and interviews, each numbered from 1.

All that they type follows from the number and the page, so a numbered piece of work comes out alike on every stack.
"""

import re
import threading
import time
import zlib
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from benchmarks.faults.browser import Abandoned, Browser, Page, Unexpected
from benchmarks.faults.first_home import CHARACTERS, SCRIPT
from benchmarks.faults.stack import PATIENCE_SECONDS

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
JUDGES = ("Ada", "Ben", "Cy", "Di")
TRIALS_AT_ONCE = 3


@dataclass
class Lab:
    """What the people of one stack share."""

    url: str
    ending: threading.Event
    # While it is set nobody stops to think, so that a fault meets requests under way.
    hurry: threading.Event = field(default_factory=threading.Event)
    is_small: bool = False
    project: str = ""
    cookies: Any = None
    judged_run: str = ""
    interview_round: str = ""

    def sign_in(self, link: str) -> None:
        browser = Browser(self.url, self.ending)
        page = browser.open(link)
        if page.path.startswith("/sign-in/"):
            page = browser.press(page)
        self.project, self.cookies = page.path, browser.http.cookies


class Person(ABC):
    work: str
    thinking_seconds = 4.0

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.staff = Browser(lab.url, lab.ending)
        self.staff.http.cookies.update(lab.cookies)
        # The id of each numbered piece of work.
        self.ids: dict[int, str] = {}
        self.finished: set[int] = set()
        # What the product said that it had stored: by piece of work, then by the row's own key.
        self.acknowledged: dict[int, dict[str, Any]] = {}
        self.served_at = 0.0
        self.guests: list[Browser] = []
        self.complaints: list[str] = []

    def prepare(self) -> None:  # noqa: B027
        """Done once, before any fault."""

    @abstractmethod
    def do(self, number: int) -> None: ...

    @property
    def resent(self) -> int:
        return sum(browser.resent for browser in (self.staff, *self.guests))

    def guest(self) -> Browser:
        self.guests.append(Browser(self.lab.url, self.lab.ending))
        return self.guests[-1]

    def think(self, *, is_waiting: bool = False) -> None:
        self.served_at = time.monotonic()
        self.lab.hurry.wait(self.thinking_seconds)
        if self.lab.ending.wait(0.25 if is_waiting else 0):
            raise Abandoned

    def watch_job(self, page: Page) -> str:
        """As the page's progress bar does, until the job stops. Gives the bar's last words."""
        done, moved_at = 0, time.monotonic()
        for address in page.find("//div[progress]/@hx-get")[:1]:
            while page.find("//div[progress]/@hx-get"):
                self.think(is_waiting=True)
                page = self.staff.open(address)
                # The bar of a job that is all one piece has no count.
                before, done = done, max(map(int, page.find("//progress[@max]/@value")), default=done)
                moved_at = moved_at if done == before else time.monotonic()
                if time.monotonic() - moved_at > PATIENCE_SECONDS:
                    raise Unexpected(f"A job stands still: {page.text('//div[progress]')}")
                if done < before:
                    self.complaints.append(f"A job that had shown {before} done showed {done}.")
        return page.text("//div[progress]")


class Reviewer(Person):
    """Draws a character, edits its biography, and approves each stage with a note."""

    work = "characters"
    thinking_seconds = 2.0

    def do(self, number: int) -> None:
        rounds = 1 if self.lab.is_small else 8
        drawing = self.staff.open(f"{self.lab.project}workshop/draw/")
        page = self.staff.press(drawing, "Draw", {"seed": number, "rounds": rounds, "review_every": 4})
        self.ids[number] = UUID.findall(page.path)[0]
        while not page.path.endswith(f"{self.ids[number]}/"):
            if page.buttons("Approve"):
                self.think()
                page = self._approve(number, page)
            elif page.find("//div[progress]"):
                self.think(is_waiting=True)
                self.watch_job(page)
                page = self.staff.open(page.path)
            else:
                raise Unexpected(f"Nothing to review at {page.path}: {page.text('//main')[:300]}")

    def _approve(self, number: int, page: Page) -> Page:
        if page.buttons("Leave out what is unusable"):
            return self.staff.press(page, "Leave out what is unusable")
        [seen] = page.find("//input[@name='seen']/@value")
        typed = {"whole-instruction": f"I read {seen}."}
        if page.path.endswith("/biography/"):
            first = page.find("//input[@name='passage']/@value")[0]
            typed |= {f"{first}-decision": "edit", f"{first}-text": f"Character {number} grew up beside a railway."}
        resent = self.staff.resent
        following = self.staff.press(page, "Approve", typed)
        if not following.complaint:
            self.acknowledged[number][typed["whole-instruction"]] = "approved"
        elif self.staff.resent == resent:
            raise Unexpected(f"At {page.path}: {following.complaint}")
        elif not following.buttons("Approve"):
            # The first try was stored after all. The inbox would lead on to the next stage.
            steps = following.find("//a[contains(@href, $draft)]/@href", draft=self.ids[number])
            return self.staff.open(steps[steps.index(page.path) + 1])
        return following


class Experimenter(Person):
    """Launches the self-report with a budget, under a one-call method and a many-call one, and watches it."""

    work = "runs"

    def prepare(self) -> None:
        self.lab.judged_run = self._run("scenarios", {"name": "To be judged", "option-scenarios": 2})

    def do(self, number: int) -> None:
        design = {"name": f"Number {number}", "seed": number, "repeats": 1 if self.lab.is_small else 10, "budget": 50}
        self.ids[number] = self._run("self-report", design)

    def _run(self, instrument: str, design: dict[str, Any]) -> str:
        page = self.staff.open(f"{self.lab.project}runs/new/{instrument}/")
        characters = [page.choice(name) for name in CHARACTERS[: 1 if self.lab.is_small else None]]
        design |= {"characters": characters, "methods": ["prompt", "macm"], "concurrency": TRIALS_AT_ONCE}
        page = self.staff.press(self.staff.press(page, "Check before launch", design), "Launch")
        address = page.path
        while page.find("//div[progress]") and "Finished" not in self.watch_job(page):
            self.think(is_waiting=True)
            page = self.staff.open(address)
        return str(UUID.findall(address)[0])


class Panel(Person):
    """Sets up a study, and then is each of its four judges in turn."""

    work = "studies"

    def do(self, number: int) -> None:
        desks = [self._brief(link) for link in self._set_up(number)]
        while desks:
            desks = [desk for desk in desks if not self._judge(number, *desk)]

    def _set_up(self, number: int) -> list[str]:
        staff = self.staff
        pool = staff.press(staff.open(f"{self.lab.project}studies/new/?run={self.lab.judged_run}"), "Draft the study")
        self.ids[number] = UUID.findall(pool.path)[0]
        # Sent twice, the addresses make the product refuse the second.
        judges = "\n".join(f"{name} <{name}{number}@lab.test>" for name in JUDGES)
        staff.send(pool, "Add to the pool", {"people": judges})
        draft = staff.press(staff.open(pool.path), "Draw the panels", {"seed": number})
        if not draft.buttons("Open the study"):
            scan = staff.open(f"{draft.path}scan/")
            staff.press(scan, "Record my decisions", dict.fromkeys(scan.find("//input[@value='keep']/@name"), "keep"))
            draft = staff.open(draft.path)
        staff.send(draft, "Open the study")
        return staff.open(pool.path).find("//input[starts-with(@aria-label, 'Link for')]/@value")

    def _brief(self, link: str) -> tuple[Browser, str]:
        self.think()
        judge = self.guest()
        page = judge.press(judge.open(link), "Start")
        page = judge.press(page, "I agree to take part")
        page = judge.press(page, "Go on to a practice item", {"understood": "on"})
        scores = page.find("//input[@name='score']/@value")
        judge.press(page, "Check", {"score": scores[0 if "story" in page.text("//h1") else -1]})
        return judge, page.path.removesuffix("practice/")

    def _judge(self, number: int, judge: Browser, desk: str) -> bool:
        """All that is ready. True if the judge has finished."""
        page = judge.open(desk)
        while page.find("//*[@id='task']"):
            self.think()
            if not (kinds := page.find("//*[@id='task']/@data-kind")):
                page = judge.press(page, None, {"q1": "an accordion"})
                continue
            shown = page.text("//*[@id='task']/*[self::h1 or @class='card' or @class='columns']")
            # Sorted, because each judge is shown the parts in an order of their own.
            mark = zlib.crc32(f"{number} {page.text('//header')} {sorted(shown.split())}".encode())
            if kinds[0] in ("describe", "react"):
                text, score = "\n".join(f"Is of sort {mark}, in respect {line}." for line in (1, 2, 3)), None
            else:
                text, score = f"Because of {mark}.", 1 + mark % len(page.find("//input[@name='score']"))
            reply = judge.send(page, "Submit", {"text": text, "score": score or ""})
            if reply.is_redirect:
                self.acknowledged[number][UUID.findall(page.path)[-1]] = (score, text)
            page = judge.follow(reply)
        self.think(is_waiting=True)
        return page.find("//@data-state") == ["done"]


class Participant(Person):
    """Is invited, and answers every question through the requests that the page's script makes."""

    work = "interviews"
    thinking_seconds = 5.0

    def prepare(self) -> None:
        page = self.staff.open(f"{self.lab.project}interviews/new/")
        settings = {"name": "Lives", "script": page.choice(SCRIPT), "wording": "We study lives."}
        self.lab.interview_round = self.staff.press(page, "Set up the round", settings).path.removesuffix("invite/")

    def do(self, number: int) -> None:
        browser, code = self.guest(), f"P-{number:04}"
        self.staff.send(self.staff.open(f"{self.lab.interview_round}invite/"), "Invite", {"one-code": code})
        board = self.staff.open(f"{self.lab.interview_round}?q={code}")
        [link] = board.find("//input[starts-with(@aria-label, 'Link for')]/@value")
        page = browser.press(browser.open(link), "I agree to take part")
        page = browser.press(browser.press(page, "Save and go on"), "Begin")
        self.ids[number] = page.find("//@data-participant")[0]
        token = page.find("//input[@name='csrfmiddlewaretoken']/@value")[0]
        headers = {"Accept": "application/json", "X-CSRFToken": token}
        while "leave" not in (state := browser.request("GET", page.path, headers=headers).json()):
            self.think(is_waiting=not state["turn"])
            if state["turn"]:
                kind = "followed" if state["is_follow_up"] else "scripted"
                text = f"Interview {number}, question {state['block']}, {kind}: I remember it well."
                fields = {"do": "answer", "turn": state["turn"], "text": text}
                reply = browser.request("POST", page.path, data=fields, headers=headers)
                if not reply.is_success:
                    raise Unexpected(f"An answer was met with {reply.status_code}: {reply.text[:200]}")
                self.acknowledged[number][state["turn"]] = text


PEOPLE = (Reviewer, Experimenter, Panel, Participant)
