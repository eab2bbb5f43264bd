"""A person's browser, without scripts: it reads pages, fills in their forms, and tries again when there is no reply."""

import ssl
import threading
from dataclasses import dataclass
from typing import Any

import httpx2
import lxml.html

from benchmarks.faults.stack import PATIENCE_SECONDS

RETRY_SECONDS = 1.0


class Abandoned(Exception):
    """The harness is ending."""


class Unexpected(Exception):
    """A page said what it never says to someone who works undisturbed."""


@dataclass
class Page:
    response: httpx2.Response

    def __post_init__(self) -> None:
        self.path = self.response.url.path
        self.tree = lxml.html.fromstring(self.response.text or "<p></p>")

    def find(self, xpath: str, **variables: str) -> list[Any]:
        return list(self.tree.xpath(xpath, **variables))

    def text(self, xpath: str) -> str:
        return " ".join(word for each in self.find(xpath) for text in each.itertext() for word in text.split())

    def choice(self, label: str) -> str:
        """The value of the box or option whose label holds these words."""
        either = "//label[contains(., $label)]//input/@value | //option[contains(., $label)]/@value"
        return str(self.find(either, label=label)[0])

    def buttons(self, label: str) -> list[Any]:
        return self.find("//form//button[normalize-space() = $label and not(@disabled)]", label=label)

    @property
    def complaint(self) -> str:
        return self.text("//*[@role='alert' and not(@hidden)] | //*[contains(@class, 'errorlist')]")


class Browser:
    def __init__(self, url: str, ending: threading.Event) -> None:
        self.ending = ending
        self.resent = 0
        # Loading the certificates for a client that speaks no TLS would cost more than all its requests.
        unused = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self.http = httpx2.Client(base_url=url, timeout=PATIENCE_SECONDS, trust_env=False, verify=unused)

    def request(self, method: str, address: str, **options: Any) -> httpx2.Response:
        """The very same request, until there is a reply other than a server's error."""
        while not self.ending.is_set():
            try:
                response = self.http.request(method, address, **options)
                if response.status_code < 500:
                    return response
                self.resent += method == "POST"
            except httpx2.ConnectError:
                pass
            except httpx2.TransportError:
                self.resent += method == "POST"
            self.ending.wait(RETRY_SECONDS)
        raise Abandoned

    def open(self, address: str) -> Page:
        return self.follow(self.request("GET", address))

    def follow(self, response: httpx2.Response) -> Page:
        while response.is_redirect:
            response = self.request("GET", response.headers["Location"])
        page = Page(response)
        if response.status_code >= 400:
            raise Unexpected(f"{response.status_code} at {page.path}: {page.complaint or page.text('//h1')}")
        return page

    def send(self, page: Page, button: str | None, typed: dict[str, Any] | None = None) -> httpx2.Response:
        """Press the button with this label, or else the page's main one."""
        found = page.buttons(button) if button else page.find("//form//button[contains(@class, 'primary')]")
        if not found:
            raise Unexpected(f"No button “{button}” at {page.path}: {page.text('//main')[:300]}")
        form = next(found[0].iterancestors("form"))
        fields: dict[str, Any] = {}
        for name, value in form.form_values():
            fields.setdefault(name, []).append(value.removeprefix("\n"))
        if name := found[0].get("name"):
            fields[name] = found[0].get("value", "")
        return self.request("POST", form.get("action") or str(page.response.url), data=fields | (typed or {}))

    def press(self, page: Page, button: str | None = None, typed: dict[str, Any] | None = None) -> Page:
        return self.follow(self.send(page, button, typed))
