"""Whatever a file holds, its reader gives a result or a message. FUZZ_EXAMPLES=3000 makes this a long search."""

import json
import os
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from characters.published_traits import read_traits
from experiments.validation.importing.roster import roster_of
from simulacra_site.errors import UserError
from simulacra_site.llm.answers import json_object_in
from simulacra_site.privacy.bank.asking import read_questions
from simulacra_site.tables.dates import read_dates
from simulacra_site.tables.numbers import readings
from simulacra_site.transfer.repositories import Repository
from tests.input.readers import READERS

fuzzing = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES") or 25),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
AWKWARD = [
    *(
        "",
        '"',
        ",",
        ";",
        "\t",
        "\n",
        "\r",
        "\0",
        "|",
        ":",
        "-",
        "{",
        "[",
        "<v ",
        "-->",
        "\ufeff",
        "\u2028",
        "²",
        "٣",
        "İ",
    ),
    *(
        "nan",
        "inf",
        "1e999",
        "-1",
        "0",
        "9" * 5000,
        "99:99:99.999",
        "0000-00-00",
        "\\ud800",
        "sep=\n",
        "${e://Field/x}",
    ),
]
PIECES = st.sampled_from([each.encode() for each in AWKWARD]) | st.binary(max_size=4)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from([*AWKWARD, "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["", "1", "Type"]), inner, max_size=2),
    max_leaves=3,
)


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(value[key])


@pytest.mark.parametrize("name", READERS)
def test_each_sample_is_read(name):
    read, data = READERS[name]

    assert read(data, name)


@pytest.mark.parametrize("name", READERS)
@fuzzing
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), PIECES), min_size=1, max_size=4))
def test_a_damaged_file_is_read_or_refused(name, edits):
    read, data = READERS[name]
    for share, length, piece in edits:
        start = int(share * len(data))
        data = data[:start] + piece + data[start + length :]

    with suppress(UserError):
        read(data, name)


@pytest.mark.parametrize("name", [name for name in READERS if name.endswith(".csv")])
@fuzzing
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 5), st.sampled_from(AWKWARD)), min_size=1, max_size=3))
def test_a_table_with_odd_cells_is_read_or_refused(name, edits):
    read, data = READERS[name]
    rows = [line.split(",") for line in data.decode().splitlines()]
    for row, column, cell in edits:
        cells = rows[row % len(rows)]
        cells[column % len(cells)] = cell

    with suppress(UserError):
        read("\n".join(map(",".join, rows)).encode(), name)


@pytest.mark.parametrize("name", [name for name in READERS if name.endswith((".json", ".jsonl", ".qsf"))])
@fuzzing
@given(st.lists(st.tuples(st.integers(0, 2000), VALUES), min_size=1, max_size=2))
def test_json_of_another_shape_is_read_or_refused(name, edits):
    read, data = READERS[name]
    document = json.loads(data)
    for number, value in edits:
        places = list(places_in(document))
        container, key = places[number % len(places)]
        container[key] = json.loads(json.dumps(value))

    with suppress(UserError):
        read(json.dumps(document).encode(), name)


def test_a_row_of_totals_is_not_enrolled_as_a_person(project):
    assert roster_of(project, ["Max", "Total"]).problems == [
        "“Total” looks like a row of totals, not a person. Remove that row."
    ]


@pytest.mark.parametrize(
    "read",
    [
        lambda text: read_questions(text, tier=2),
        lambda text: read_dates([text, "2026-03-14"]),
        lambda text: Repository.at(f"https://{text}"),
        readings,
        read_traits,
        json_object_in,
    ],
    ids=["bank questions", "dates", "git address", "numbers", "traits", "model's JSON"],
)
@fuzzing
@given(st.lists(st.sampled_from([*AWKWARD, "Tea?", "/", ".", "}", "12", "Mar", " "]), max_size=8).map("".join))
def test_typed_text_is_read_or_refused(read, text):
    with suppress(UserError):
        read(text)
