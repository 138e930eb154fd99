"""What the cells of one column are taken to mean."""

from datetime import date

import numpy as np
import pytest

from pipeline_lib.errors import StudyError
from pipeline_lib.limits import MAX_LEVELS

JANUARY_31 = (date(2024, 1, 31) - date(1970, 1, 1)).days


@pytest.fixture
def column(read_text, shown):
    def read(cells, as_labels=False, **reading):
        cells = cells.split("|") if isinstance(cells, str) else cells
        text = "row,x\n" + "".join(f'{row},"{cell}"\n' for row, cell in enumerate(cells))
        return shown(read_text(text, ["row", "x"], ["x"] * as_labels, **reading))["x"]

    return read


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1| 2.5 |+3|1e2|.5|5.", [1, 2.5, 3, 100, 0.5, 5]),
        ("12,5|1,234|-0,25", [12.5, 1.234, -0.25]),
        ("1,234.5|1,234|12,34,567", [1234.5, 1234, 1234567]),
        ("1.234,5|1.234|7", [1234.5, 1234, 7]),
        ("1\xa0234,5|1\u202f234|1'234", [1234.5, 1234, 1234]),
        ("1.234|5.678", [1.234, 5.678]),
        ("\u22123|(3.5)|3-|\uff11\uff12", [-3, -3.5, -3, 12]),
        ("$1,200.50|-$3|($4)", [1200.5, -3, -4]),
        ("12.3%|7%", [0.123, 0.07]),
        ("1|NA||.|n/a|NaN|Null|#N/A|.a|?| NA ", [1] + [None] * 10),
        ("TRUE|false|True|NA", ["True", "False", "True", None]),
        ("yes|Yes | yes|NO|no|no.|no", ["yes"] * 3 + ["no"] * 4),
        ("caf\xe9|cafe\u0301|tea", ["caf\xe9", "caf\xe9", "tea"]),
        ("None|Mild|NA|-|missing", ["None", "Mild", None, "-", "missing"]),
        ("NA|ZA|BW|US|", ["NA", "ZA", "BW", "US", None]),
        ("0|1|2|3+|3+", ["0", "1", "2", "3+", "3+"]),
        ("10 mg|20 mg|placebo", ["10 mg", "20 mg", "placebo"]),
        ("none|primary|college|12", ["none", "primary", "college", "12"]),
        ("31/01/2024|01/02/2024", [JANUARY_31, JANUARY_31 + 1]),
        ("1/31/2024|2/1/2024 6:00 PM", [JANUARY_31, JANUARY_31 + 1.75]),
        ("31 Jan 2024|January 31, 2024|31jan2024|2024/01/31", [JANUARY_31] * 4),
        ("2024-01-31T12:00:00Z|2024-01-31 07:00:00+01:00|.", [JANUARY_31 + 0.5, JANUARY_31 + 0.25, None]),
    ],
)
def test_cells_are_read_as_they_are_meant(column, cells, expected):
    assert column(cells) == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("1|2|tbd|3", "column 'x' holds numbers, but also 'tbd' in row 4"),
        ("0|1|0|1|0|1|a|b|c", r"'a' in row 8 \(the first of 3"),
        ("1.5|unknown|unknown|unknown|2.5", "'unknown' in row 3"),
        ("1|2|None", "'None' in row 4"),
        ("0|1|<1|1", "'<1' in row 4"),
        ("5|6|10²", "'10²' in row 4"),
        ("12|13|14%", "'14%' in row 4"),
        ("1|-inf", "infinite value: -inf in row 3"),
        ("1|1e999", "infinite value: inf in row 3"),
        ("1,234|12", "two ways: '1,234' in row 2.*decimal"),
        ("01/02/2024|03/04/2024", "two ways: '01/02/2024' in row 2.*day_first"),
        ("2024-01-31|2024-02-30|2024-03-01", "holds dates, but also '2024-02-30' in row 3"),
        ("31/01/2024|01/31/2024", "column 'x'.*in row"),
        ("1/31/55|2/1/55", "no century"),
        ("AA|Aa|aa", "letter case.*categorical"),
        ([f"{kilos}.5 kg" for kilos in range(50, 100)], "'50.5 kg' in row 2"),
        ([f"person {row}" for row in range(MAX_LEVELS + 1)], "the limit is 10,000"),
    ],
)
def test_doubtful_cells_are_refused_by_row_and_value(column, cells, message):
    with pytest.raises(StudyError, match=message):
        column(cells)


@pytest.mark.parametrize(
    ("cells", "reading", "expected"),
    [
        ("1,234|12", {"decimal": "."}, [1234, 12]),
        ("1,234|12", {"decimal": ","}, [1.234, 12]),
        ("1.234|12", {"decimal": ","}, [1234, 12]),
        ("01/02/2024", {"day_first": True}, [JANUARY_31 + 1]),
        ("02/01/2024", {"day_first": False}, [JANUARY_31 + 1]),
        ("1|-99.0|Don't know", {"missing": [-99, "don't know"]}, [1, None, None]),
        ("1|-99", {"missing": -99}, [1, None]),
        ("a|b|-99", {"missing": -99}, ["a", "b", None]),
        ("N/A|yes|", {"not_missing": "N/A"}, ["N/A", "yes", None]),
    ],
)
def test_the_reading_key_settles_them(column, cells, reading, expected):
    assert column(cells, **reading) == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("007|008|NA", [7, 8, None]),
        ("7|7.0| 7|8", [7, 7, 7, 8]),
        ("007|7", ["007", "7"]),
        ("1.1|1.10", ["1.1", "1.10"]),
        ("9007199254740993|9007199254740992", ["9007199254740993", "9007199254740992"]),
        ("1|2|x| x|X", ["1", "2", "x", "x", "X"]),
        ("01-02-03|01-02-04", ["01-02-03", "01-02-04"]),
    ],
)
def test_identifiers_stay_apart(column, cells, expected):
    assert column(cells, as_labels=True) == expected


def test_labels_do_not_depend_on_the_order_of_rows(read_text):
    cells = ["Yes", "yes", "no", "NO", "Maybe", "maybe", "maybe"]
    rng = np.random.default_rng(0)
    for _ in range(10):
        table = read_text("x\n" + "\n".join(rng.permutation(cells)), ["x"])
        assert list(table.columns["x"].labels) == ["maybe", "NO", "Yes"]


def test_floats_are_rounded_correctly_under_either_mark(column):
    rng = np.random.default_rng(1)
    values = (rng.normal(size=500) * 10.0 ** rng.integers(-300, 300, 500)).tolist()
    assert column([repr(value) for value in values]) == values
    assert column([repr(value).replace(".", ",") for value in values]) == values
    assert column(["missing", *(f"{value:.25e}" for value in values)]) == [None, *values]
