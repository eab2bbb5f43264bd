"""Mentions of a person's race or nationality, which the published method leaves out of characters on purpose."""

import re
from collections.abc import Iterator

from characters.checks.flags import Flag, Passage

_PEOPLES = frozenset(
    """
    Aboriginal Afghan African Albanian Algerian American Angolan Arab Argentine Argentinian Armenian Asian Australian
    Austrian Bangladeshi Belarusian Belgian Bengali Bolivian Bosnian Brazilian British Bulgarian Burmese Cambodian
    Cameroonian Canadian Caribbean Caucasian Cherokee Chilean Chinese Colombian Congolese Croatian Cuban Czech Danish
    Dominican Dutch Ecuadorian Egyptian English Eritrean Estonian Ethiopian European Filipina Filipino Finnish French
    Georgian German Ghanaian Greek Guatemalan Haitian Hawaiian Hispanic Honduran Hungarian Icelandic Indian Indigenous
    Indonesian Inuit Iranian Iraqi Irish Israeli Italian Jamaican Japanese Jewish Jordanian Kazakh Kenyan Korean Kurdish
    Laotian Latina Latino Latvian Lebanese Libyan Lithuanian Malaysian Maori Māori Mexican Mongolian Moroccan Navajo
    Nepalese Nepali Nicaraguan Nigerian Norwegian Pakistani Palestinian Persian Peruvian Polish Portuguese Punjabi Rican
    Roma Romani Romanian Russian Rwandan Salvadoran Samoan Saudi Scandinavian Scottish Senegalese Serbian Singaporean
    Slavic Slovak Slovenian Somali Spanish Sudanese Swedish Swiss Syrian Taiwanese Tamil Tanzanian Thai Tibetan Tunisian
    Turkish Ugandan Ukrainian Uruguayan Uzbek Venezuelan Vietnamese Welsh Yemeni Zambian Zimbabwean
    """.split()  # noqa: SIM905
)
_COUNTRIES = (
    "Afghanistan|Africa|America|Argentina|Asia|Australia|Bangladesh|Brazil|Britain|Canada|China|Colombia|Cuba|Egypt"
    "|England|Ethiopia|Europe|France|Germany|Ghana|Greece|Haiti|India|Indonesia|Iran|Iraq|Ireland|Israel|Italy|Jamaica"
    "|Japan|Kenya|(?:South |North )?Korea|Mexico|Morocco|Netherlands|New Zealand|Nigeria|Norway|Pakistan|Peru"
    "|Philippines|Poland|Portugal|Romania|Russia|Scotland|Somalia|South Africa|Spain|Sweden|Syria|Thailand|Turkey"
    "|Ukraine|United (?:Kingdom|States)|Vietnam|Wales"
)
_PERSON = (
    r"(?:m[ae]n|wom[ae]n|boys?|girls?|child(?:ren)?|kids?|people|person|famil(?:y|ies)|household|parents?|mother|father"
    r"|grand(?:mother|father|parents?)|sons?|daughters?|wife|husband|friends?|neighbou?r(?:s|hood)?|colleagues?"
    r"|students?|teenagers?|communit(?:y|ies)|immigrants?|migrants?|refugees?|citizens?(?:hip)?|nationals?|nationality"
    r"|passport|descent|heritage|ancestry|ancestors|origins?|roots|background|blood|identity|upbringing|accent)"
)
# A cuisine, a language or a bird says nothing of who someone is, so the word must stand next to a person.
_BEFORE_A_PERSON = re.compile(rf"(?:-born\b|[- ]American\b|(?: [a-z-]+)? {_PERSON}\b| by birth)")
_AFTER_BEING = re.compile(
    r"\b(?:(?<!subject )(?<!language )(?:is|was)|am|are|were|being|I['’]m|[Aa]s|half|part|proudly|proud)[ -]"
    r"(?:an? )?(?:(?:proud|young|native) )?$"
)
_ENDS_A_PHRASE = re.compile(r"[,.;!?]|$| (?:and|but|by|on|who|in|from|living|growing|through)\b")
_CAPITALISED = re.compile(r"\b[A-Z]\w+")
_OUTRIGHT = re.compile(
    r"(?<![-\w])(?<!black and )"
    rf"(?:[Bb]lack|[Ww]hite|[Bb]rown) {_PERSON}\b(?<!background)(?<!roots)(?<!blood)(?<!accent)"
    r"|\b(?:mixed[- ]race|bi-?racial|multiracial|(?:dark|light|fair|olive|brown)-skinned)\b"
    rf"|\b{_PERSON} of colou?r\b"
    r"|\b(?:[Hh]is|[Hh]er|[Mm]y|[Tt]heir) (?:ethnicity|nationality|skin colou?r|(?:ethnic|racial) \w+)"
    r"|\b(?:[ei]m?migrated|immigrants?|refugees?) from (?:the )?[A-Z]\w+"
    rf"|\ba (?:citizen|native) of (?:the )?(?:{_COUNTRIES})\b"
    rf"|\b(?:[Bb]orn|[Rr]aised|grew up|passport|citizenship) (?:in|from|of) (?:the )?(?:{_COUNTRIES})\b"
    # A date or a town often stands between: "born on 8 March 1987, in a small town in Portugal".
    rf"|\b(?:was born|grew up) (?:on|in)\b[^.;!?]{{0,60}}?(?: in| of|,) (?:the )?(?:[a-z]+ )?(?:{_COUNTRIES})\b"
    r"|\b(?:[Hh]is|[Hh]er|[Mm]y|[Tt]heir) (?:(?:native|home) country|native land|homeland)\b"
    r"|\b(?:[Hh]is|[Hh]er|[Mm]y|[Tt]heir) (?:dark|brown|black|white) skin\b"
    r"|\b(?:English|French|Irish|Scots|Welsh|Dutch)(?:wo)?m[ae]n\b"
)
_MESSAGE = "This mentions race or nationality, which characters leave out on purpose."


def race_or_nationality(passage: Passage) -> Iterator[Flag]:
    text = passage.text
    if match := _OUTRIGHT.search(text):
        yield passage.flag("race-or-nationality", _MESSAGE, match.start(), match.end())
    for word in _CAPITALISED.finditer(text):
        if word[0] in _PEOPLES or word[0].removesuffix("s") in _PEOPLES:
            if person := _BEFORE_A_PERSON.match(text, word.end()):
                yield passage.flag("race-or-nationality", _MESSAGE, word.start(), person.end())
            elif (being := _AFTER_BEING.search(text, max(0, word.start() - 30), word.start())) and _ENDS_A_PHRASE.match(
                text, word.end()
            ):
                yield passage.flag("race-or-nationality", _MESSAGE, being.start(), word.end())
