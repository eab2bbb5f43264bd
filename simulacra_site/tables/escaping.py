"""How text is kept from being run as a formula or lost in XML, and how it is got back."""

import re

_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
# No formula, and with an apostrophe it would turn a column of answers into text.
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?", re.ASCII)
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_XML_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")


def escape_formula(text: str) -> str:
    """A leading apostrophe makes a spreadsheet take a CSV cell as text."""
    return "'" + text if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def unescape_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def escape_xml(text: str) -> str:
    """XLSX writes a character that XML cannot hold as _xHHHH_ (ECMA-376, ST_Xstring)."""
    return _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def unescape_xml(text: str) -> str:
    return whole_characters(_XML_ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)) if "_x" in text else text


def whole_characters(text: str) -> str:
    """Drop NUL and replace half an emoji with U+FFFD, as stored text does."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\x00", "")
