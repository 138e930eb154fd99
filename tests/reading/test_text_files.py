"""Text files as people save them."""

import subprocess
import sys

import pytest

from pipeline_lib.errors import StudyError

CLEAN = "seqn,weight_change,city,note\n233,-10.5,Zürich,a\n235,2.25,São Paulo,\n244,,Zürich,c\n"
NAMES = ["seqn", "weight_change", "city"]
EXPECTED = {
    "seqn": [233, 235, 244],
    "weight_change": [-10.5, 2.25, None],
    "city": ["Zürich", "São Paulo", "Zürich"],
}
HEADER, *ROWS = CLEAN.splitlines()
SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": 'seqn  weight_change city \n 233 -10.5  Zürich\n 235  2.25  "São Paulo"\n 244  NA  Zürich\n',
    "row names": '"seqn" "weight_change" "city"\n"1" 233 -10.5 Zürich\n"2" 235 2.25 "São Paulo"\n'
    '"3" 244 NA Zürich\n',
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Weight change by city; seqn is the id\n\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n235", "\n\n  \n,,,\n235") + ",,,\n\n",
    "note": CLEAN + "\nSource: the survey\n",
    "padded note": CLEAN + ",,,\nSource: the survey,,,\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "names as words": CLEAN.replace(HEADER, " SEQN ,Weight Change,City,Note"),
    "spaces before quotes": CLEAN.replace(",", ", ").replace("Zürich", '"Zürich"'),
    "separator ends each row": HEADER + "\n" + "".join(row + ",\n" for row in ROWS),
    "line break in a cell": CLEAN.replace(",a\n", ',"a\nb, c"\n'),
    "semicolon in a name": CLEAN.replace("note", "note; echo | x"),
    "unused columns alike": CLEAN.replace("\n", ",note\n"),
    "odd but valid utf-8": CLEAN.replace(",a\n", ",\x1b[32m幻蝗帛挡\n"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_saved_file_reads_as_the_clean_one(read_text, shown, content):
    assert shown(read_text(content, NAMES)) == EXPECTED


def test_rows_are_numbered_as_in_a_spreadsheet(read_text):
    assert read_text("A title\n\na,b\n1,2\n\n3,4\n", ["a", "b"]).row_numbers.tolist() == [4, 6]
    assert read_text('a,b\n1,"x\ny"\n3,z\n', ["a", "b"]).row_numbers.tolist() == [2, 3]


def test_every_problem_is_listed_at_once(read_text):
    with pytest.raises(StudyError) as refusal:
        read_text("age,b,b,c,d,unused\n1,1,1,1,inf,x\n2,2,2,?!,1,inf\n", ["agee", "b", "c", "d"])
    missing, twice, stray, infinite = refusal.value.problems
    assert "did you mean 'age'?" in missing
    assert "more than one column (2 and 3)" in twice
    assert "'?!' in row 3" in stray
    assert "inf in row 2" in infinite


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("x,y\n1,2\n", "header starts 'x', 'y'"),
        ("a,b,c\n1,2,3\n4,5\n", "row 3 has 2"),
        ("a,b,c\n1,2,3\n4,5,6,7\n", "row 3 has 4"),
        ("a,b,c\n1,2,3,5\n4,5,6,5\n", "row 2 has 4"),
        ("a,b,c\n1,2,3\nsecond wave\n4,5,6\n", "row 3 has 1"),
        ('a,b,c\n1,2,x\n3,4,"y\n5,6,z\n', "row 3 .* stray quote"),
        ("a;b\n1.234;1\n5.678;2\n", "two ways"),
        (b"PK\x03\x04\x00\x00\x81\x8d\x98", "not text"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(read_text, content, message):
    with pytest.raises(StudyError, match=message):
        read_text(content, ["a", "b"])


def test_two_names_never_share_a_column(read_text, shown):
    assert shown(read_text("Y,y\n1,2\n", ["y", "Y"])) == {"y": [2], "Y": [1]}
    with pytest.raises(StudyError, match="same column as 'Y'"):
        read_text("Y,x\n1,2\n", ["Y", "y"])


def test_one_column_shows_the_decimal_mark_for_another(read_text, shown):
    assert shown(read_text("a;b\n1.234;0,5\n", ["a", "b"])) == {"a": [1234], "b": [0.5]}


def test_what_comes_late_in_a_long_file_still_counts(read_text, shown):
    start = "a,b,c\n" + f"1.5,2,{'x' * 100}\n" * 12_000
    table = shown(read_text((start + "n.a.,3,Zürich\n").encode("cp1252"), ["a", "b", "c"]))
    assert [column[-1] for column in table.values()] == [None, 3, "Zürich"]
    with pytest.raises(StudyError, match="'oops' in row 12002"):
        read_text(start + "1,oops,x\n", ["a", "b"])


def test_a_named_encoding_is_used(read_text, shown):
    assert shown(read_text("性別,a\n男性,1\n".encode("shift_jis"), ["性別"], encoding="shift_jis")) == {
        "性別": ["男性"]
    }
    with pytest.raises(StudyError, match="'klingon' is unknown"):
        read_text("a\n1\n", ["a"], encoding="klingon")
    with pytest.raises(StudyError, match=r"reading\.encoding"):
        read_text("a,b\né,1\n".encode("cp1252"), ["a"], encoding="utf-8")


@pytest.mark.parametrize(("limit", "message"), [("MAX_ROWS", "more than 2 rows"), ("MAX_COLUMNS", "3 col")])
def test_limits_are_held(read_text, monkeypatch, limit, message):
    monkeypatch.setattr(f"pipeline_lib.reading.source.{limit}", 2)
    with pytest.raises(StudyError, match=message):
        read_text("a,b,c\n" + "1,2,3\n" * 3, ["a"])


def test_reading_a_plain_file_does_not_import_pandas():
    code = (
        "import sys; from pipeline_lib.reading.files import Reading, read_table;"
        "from pipeline_lib.workflow.location import ROOT;"
        "read_table(ROOT / 'examples/nhefs.csv', ['seqn', 'sex', 'age'], Reading(), as_labels=['seqn']);"
        "print('pandas' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
