"""Which routes and which templates of whole pages the tour has missed."""

import threading
from collections import defaultdict
from urllib.parse import urlsplit

from django.conf import settings
from django.core.signals import request_started
from django.test.signals import template_rendered
from django.urls import Resolver404, resolve

from tests.privacy.routes import AUDIENCES

# Routes that give a file or a part of a page, take a form, or only lead on.
_NOT_PAGES = {
    "": "health home run-sample",
    "accounts": "sign-out university university-back",
    "administration": "shelve withdraw",
    "answering": "part",
    "api": "v1 revoke",
    "bank": "file",
    "chat": "stop export turn branch mind retry",
    "desk": "draft previous",
    "interview": "voice recording",
    "interviews": "script-file links recording",
    "jobs": "progress steer",
    "matches": "steer file",
    "models": "test retire adding",
    "people": "roles withdraw",
    "populations": "delete poll-file",
    "privacy": "download",
    "runs": "compared-file cancel budget file rescore library-example library-download library-archive",
    "studies": "act blank-table pool-act report-file",
    "transfer": "folder",
    "waves": "act links answers",
    "workshop": "keep attend download_pools",
}


def match_of(address):
    try:
        return resolve(urlsplit(address).path)
    except Resolver404:
        return None


class Coverage:
    def __init__(self):
        self.routes, self.templates = set(), set()
        self._drawn, self._serving = defaultdict(set), threading.local()
        request_started.connect(self._begin)
        template_rendered.connect(self._draw)

    def _begin(self, environ, **_):
        self._serving.path = environ["PATH_INFO"]
        # A script's request to a page's own address is no new page.
        if environ.get("HTTP_SEC_FETCH_MODE") == "navigate":
            self._drawn[self._serving.path] = set()

    def _draw(self, template, **_):
        self._drawn[getattr(self._serving, "path", None)].add(template.name)

    def count(self, address):
        self.templates |= self._drawn[urlsplit(address).path]
        if match := match_of(address):
            self.routes.add(match.view_name)

    def missed(self):
        not_pages = {f"{space}:{name}".lstrip(":") for space, names in _NOT_PAGES.items() for name in names.split()}
        folder = settings.ASSETS / "templates"
        pages = {str(each.relative_to(folder)) for each in folder.rglob("*.html") if "{% extends" in each.read_text()}
        return sorted(AUDIENCES.keys() - not_pages - self.routes) + sorted(pages - self.templates)
