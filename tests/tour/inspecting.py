"""Walking a site by its links, one page for each route, and checking each page's looks with axe."""

from collections import defaultdict, deque
from urllib.parse import urlsplit

from django.urls import Resolver404, resolve

LOOKS = {
    "desktop-light": (1100, "light"),
    "phone-dark": (360, "dark"),
    "desktop-dark": (1100, "dark"),
    "phone-light": (360, "light"),
}
STANDARD = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
# Swagger UI draws this page. It fails on contrast, the order of headings and nested buttons.
NOT_OURS = {"api-reference"}
TALLEST_PICTURE = 1600
_VIOLATIONS = """async tags => (await axe.run({runOnly: tags, resultTypes: ["violations"]})).violations
    .map(each => [each.id, each.nodes[0].html.slice(0, 160)])"""


def kind_of(path):
    """Its route. A stage of the workshop and the form of an instrument are each a page of their own."""
    try:
        match = resolve(urlsplit(path).path)
    except Resolver404:
        return None
    variant = match.kwargs.get("slug") or match.kwargs.get("instrument")
    return match.view_name.replace(":", "-") + (f"-{variant}" if variant else "")


class Inspector:
    def __init__(self, *, axe, folder, looks):
        self.axe, self.folder, self.looks = axe, folder, looks
        self.tried, self.inspected = set(NOT_OURS), []
        self.findings = defaultdict(list)

    def walk(self, page, *starts):
        """The starts are inspected even if their routes have been, since another person may see them otherwise."""
        waiting = deque(starts)
        self.tried -= set(map(kind_of, starts))
        while waiting:
            path = waiting.popleft()
            if not (kind := kind_of(path)) or kind in self.tried:
                continue
            self.tried.add(kind)
            response = page.request.get(path)
            if not (response.ok and response.headers["content-type"].startswith("text/html")):
                continue
            if "<html" in response.text():
                page.goto(path)
                self.inspect(page, kind_of(page.url))
                links = page.locator("a[href]").evaluate_all("links => links.map(each => each.href)")
                waiting += (link for link in links if urlsplit(link).netloc == urlsplit(page.url).netloc)

    def inspect(self, page, name):
        self.inspected.append(name := f"{len(self.inspected) + 1:03}-{name}")
        # Evaluated, since the pages' security policy allows no script tag of ours.
        page.evaluate(self.axe)
        for look in self.looks:
            width, scheme = LOOKS[look]
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            found = page.evaluate(_VIOLATIONS, STANDARD)
            wide, tall = page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]")
            if wide > width:
                found.append(["wider-than-the-screen", f"{wide} px"])
            for rule, element in found:
                self.findings[rule].append(f"{name} ({look}): {element}")
                print(rule, self.findings[rule][-1], flush=True)
            clip = {"x": 0, "y": 0, "width": width, "height": min(tall, TALLEST_PICTURE)}
            page.screenshot(path=self.folder / f"{name}.{look}.png", full_page=True, clip=clip)
