"""Planting hostile text in every stored text of a lab, and visiting one page of every kind."""

import csv
import html
import io
import re
import zipfile
from collections import Counter
from urllib.parse import urljoin, urlsplit

from django.apps import apps
from django.db import connection, models
from django.urls import Resolver404, resolve

from simulacra_site.records import erasing

# A formula, an element that leaves either kind of attribute, and the syntax of Django, Python and matplotlib.
PLANTED = """=1'"><zz>{{"QQQ"|add:"ZZZ"}}{0}%s$\\z$ """
_SHOWN_RAW, _RENDERED = "<zz>", "QQQZZZ"
# Text that the program chose, and looks things up by.
_NOT_PROSE = re.compile(
    r"task|password|session_.*|.*digest|fingerprint|.*key|base_url|provider|instrument|method|item|step|scorer|kind"
    r"|university_id|email|action|conflict|category|expert|language|queue|voice|code|measure|metric|scope"
)
_ADDRESS = re.compile(r'(?:href|src|hx-get)="([^"#]+)')


def plant(*words):
    """Before every text, and before each of these words where it stands inside JSON."""
    in_json = PLANTED.replace("\\", "\\\\").replace('"', '\\"')
    with erasing(), connection.cursor() as cursor:
        # Or the triggers that keep a study or a review fixed would refuse.
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL session_replication_role = replica")
        for table in apps.get_models():
            for field in () if table._meta.app_label in ("auth", "contenttypes") else table._meta.concrete_fields:
                start, column = f'UPDATE "{table._meta.db_table}" SET "{field.column}" =', f'"{field.column}"'
                if isinstance(field, models.JSONField):
                    cursor.execute(
                        f"{start} regexp_replace({column}::text, %s, %s, 'g')::jsonb WHERE {column}::text ~ %s",
                        [pattern := "|".join(words), in_json.replace("\\", "\\\\") + "\\&", pattern],
                    )
                elif _is_prose(field):
                    cursor.execute(
                        f"{start} left(%s || {column}, %s) WHERE {column} <> ''", [PLANTED, field.max_length or 10**8]
                    )
        cursor.execute("SET LOCAL session_replication_role = origin; SET CONSTRAINTS ALL DEFERRED")


def _is_prose(field):
    is_text = isinstance(field, models.CharField | models.TextField) and (field.max_length or 100) >= 100
    return is_text and not field.choices and not _NOT_PROSE.fullmatch(field.name)


def visit(client, starts, *, of_each=2):
    """Follows links to a few pages of each route and ending. By address: the route, the status, and its files."""
    found, kinds, queue = {}, Counter(), list(starts)
    while queue:
        address = queue.pop(0)
        parts = urlsplit(address)
        try:
            route = resolve(parts.path).view_name
        except Resolver404:
            continue
        ending = parts.path.rpartition("/")[2].rpartition(".")[2]
        # Pictures are slow, and hold no text to read back.
        if parts.netloc or address in found or kinds[route, ending] >= of_each or ending in ("png", "pdf"):
            continue
        kinds[route, ending] += 1
        response = client.get(address)
        found[address] = route, response.status_code, _files_in(response)
        links = [*_ADDRESS.findall(found[address][2].get("page.html", "")), response.get("Location", "")]
        queue += [urljoin(address, html.unescape(each)) for each in links if each]
    return found


def _files_in(response):
    content, kind = response.getvalue(), response.get("Content-Type", "")
    files = {"headers": response.serialize_headers().decode()}
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return files | {name: archive.read(name).decode(errors="replace") for name in archive.namelist()}
    name = next((f"page.{each}" for each in ("html", "svg", "csv") if each in kind), "page")
    return files | {name: content.decode(errors="replace")}


def faults_in(name, text):
    if _RENDERED in text:
        yield "a template was rendered"
    if name.endswith((".html", ".svg", ".xml", "headers")) and _SHOWN_RAW in text:
        yield "markup"
    if name.endswith(".xml") and "<f>" in text:
        yield "a formula"
    if name.endswith(".csv"):
        cells = (cell for row in csv.reader(io.StringIO(text.lstrip("\ufeff"), newline="")) for cell in row)
        if any(cell.startswith("=") for cell in cells):
            yield "a formula"
    if name == "page.html" and re.search(
        r"<script(?![^>]*(src=|application/json))|<style|<[^>]+ (style|on\w+)=\"", text
    ):
        yield "inline code, which the content security policy blocks"
