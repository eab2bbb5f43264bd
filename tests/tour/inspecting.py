"""Walking a site by its links, one page for each route, and checking each page's looks with axe."""

from collections import defaultdict, deque
from urllib.parse import urlsplit

from django.template.loader import render_to_string

from tests.factories import finish_jobs
from tests.tour.coverage import match_of

DESKTOP, PHONE = 1100, 360
LOOKS = {
    "desktop-light": (DESKTOP, "light"),
    "desktop-dark": (DESKTOP, "dark"),
    "phone-dark": (PHONE, "dark"),
    "phone-light": (PHONE, "light"),
}
STANDARD = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
# By rule, the elements that may break it. Swagger UI writes this markup, and has no option to change it.
EXCUSED = {"nested-interactive": ".swagger-ui .opblock-summary-control"}
# The argument whose every value gives a page of its own.
VARIANTS = {"workshop:stage": "slug", "runs:design": "name"}
TALLEST_PICTURE = 2400
# A script hears of a new scheme a frame after the styles do.
_SETTLED = """async () => {
    for (const frame of [1, 2, 3]) await new Promise(requestAnimationFrame);
    document.getAnimations().filter(each => each instanceof CSSTransition).forEach(each => each.finish());
}"""
_VIOLATIONS = """async ([tags, excused]) => (await axe.run({runOnly: tags, resultTypes: ["violations"]})).violations
    .flatMap(({id, nodes}) => nodes
        .filter(node => !(id in excused && document.querySelector(node.target[0]).matches(excused[id])))
        .slice(0, 3).map(node => [id, `${node.html.slice(0, 120)} ${node.any[0]?.message ?? ''}`]))"""


def kind_of(address):
    if match := match_of(address):
        variant = match.kwargs.get(VARIANTS.get(match.view_name))
        return match.view_name.replace(":", "-") + (f"-{variant}" if variant else "")
    return None


class Inspector:
    def __init__(self, *, axe, folder, looks, coverage):
        self.axe, self.folder, self.looks, self.coverage = axe, folder, looks, coverage
        self.visitor, self.tried, self.inspected = "", set(), []
        self.findings = defaultdict(list)

    def note(self, rule, where):
        self.findings[rule].append(where)
        print(rule, where, flush=True)

    def walk(self, page, *starts):
        """Inspects the starts, and then every kind of page that they lead to and that nobody has inspected yet."""
        waiting = deque()
        for start in starts:
            self.visit(page, start)
            waiting += _links(page)
        while waiting:
            address = waiting.popleft()
            if (kind := kind_of(address)) in self.tried:
                continue
            self.tried.add(kind)
            response = page.request.get(address)
            if not response.ok:
                self.note("broken-link", f"{address}: {response.status}")
            elif response.headers["content-type"].startswith("text/html") and "<html" in response.text():
                self.visit(page, address)
                waiting += _links(page)

    def visit(self, page, address, name=None):
        page.goto(address)
        self.inspect(page, name)

    def press(self, page, name=None, button="main form button.primary"):
        """Does the work that the button starts, and inspects the page that follows."""
        with page.expect_navigation():
            page.locator(button).first.click()
        finish_jobs()
        if page.locator("[hx-trigger^=every]").count():
            page.reload()
        self.inspect(page, name)

    def stage(self, page, template, **context):
        """For a page that only a fault, a race or a very large project brings up."""
        html = render_to_string(template, context)
        page.route("**/staged", lambda route: route.fulfill(body=html, content_type="text/html"), times=1)
        self.visit(page, "/staged", template.removesuffix(".html").replace("/", "-"))
        self.coverage.templates.add(template)

    def inspect(self, page, name=None):
        page.wait_for_load_state()
        # Swagger UI fetches its document after the page has loaded.
        if page.locator("#api-reference").count():
            page.locator(".opblock").first.wait_for()
        self.tried.add(kind := kind_of(page.url))
        self.coverage.count(page.url)
        self.inspected.append(name := f"{len(self.inspected) + 1:03}-{self.visitor}-{name or kind}")
        for look, width in self._each_look(page):
            height = min(page.evaluate("document.documentElement.scrollHeight"), TALLEST_PICTURE)
            clip = {"x": 0, "y": 0, "width": width, "height": height}
            page.screenshot(path=self.folder / f"{name}.{look}.png", full_page=True, clip=clip)
        # Evaluated, since the pages' security policy allows no script tag of ours.
        page.evaluate(self.axe)
        folded = page.evaluate_handle("[...document.querySelectorAll('details:not([open])')]")
        folded.evaluate("all => all.forEach(each => each.open = true)")
        for look, width in self._each_look(page):
            found = self.violations(page)
            if (wide := page.evaluate("document.documentElement.scrollWidth")) > width:
                found.append(["wider-than-the-screen", f"{wide} px"])
            for rule, element in found:
                self.note(rule, f"{name} ({look}): {element}")
        folded.evaluate("all => all.forEach(each => each.open = false)")
        page.set_viewport_size({"width": DESKTOP, "height": 800})

    def violations(self, page):
        return page.evaluate(_VIOLATIONS, [STANDARD, EXCUSED])

    def _each_look(self, page):
        for look in self.looks:
            width, scheme = LOOKS[look]
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            page.evaluate(_SETTLED)
            yield look, width


def _links(page):
    links = page.locator("a[href]").evaluate_all("links => links.map(each => each.href)")
    return [each for each in links if urlsplit(each).netloc == urlsplit(page.url).netloc]
