"""The opening of the page: each effect in a sentence, beside its flags."""

from collections.abc import Iterator
from dataclasses import dataclass

from pipeline_lib.findings import Records
from pipeline_lib.inference.contrasts import CONTRASTS
from pipeline_lib.inference.group import EVERYONE
from pipeline_lib.reporting import phrases
from pipeline_lib.reporting.chapter import Chapter, Row, has_number, is_ratio, no_effect
from pipeline_lib.reporting.rounding import MINUS, exact, p_value
from pipeline_lib.reporting.text import capitalised, counted, listed, named

MOST_TESTS = 4


@dataclass(frozen=True)
class Statement:
    opening: str
    result: str  # set in bold
    closing: str
    details: list[str]
    flags: list[str]

    @property
    def sentence(self) -> str:
        return self.opening + self.result + self.closing


def statements(chapter: Chapter) -> list[Statement]:
    """A grid of shifts gets one statement, and subgroups get a line under their effect."""
    single = [_single(chapter, row) for row in chapter.effects if not chapter.is_on_grid(row)]
    curves = chapter.grouped("shift_curves", "policy", "estimand", "group")
    return single + [_grid(chapter, rows) for (*_, group), rows in curves.items() if group == EVERYONE]


def _single(chapter: Chapter, row: Row) -> Statement:
    target = chapter.targets[row["target"]]
    if target.kind == "arm":
        treatment = named(chapter.layout.components[0].name)
        cause = f"setting {treatment} to {named(target.name)} rather than {named(row['reference'])}"
    else:
        cause = f"policy {named(target.name)}, which {phrases.policy(chapter.layout, target.moves)},"
    flags = [row["flags"]] * bool(row["flags"]) + _flagged(chapter.subgroups(row), "subgroup")
    whom, outcome = _population(chapter, row), phrases.outcome(chapter, row)
    if not has_number(row):
        change = "multiplies" if is_ratio(row) else "changes"
        opening = capitalised(f"{whom}the data ")
        return Statement(opening, "cannot tell", f" by how much {cause} {change} the {outcome}.", [], flags)
    opening = f"{whom}{cause} is estimated to {'multiply' if is_ratio(row) else 'change'} the {outcome} by "
    closing = f" ({chapter.level} CI {chapter.interval(row)})."
    if row["ci_low"] <= no_effect(row) <= row["ci_high"]:
        closing += " The data are compatible with no effect."
    details = [*_means(chapter, row), *_tests(chapter, row)]
    return Statement(capitalised(opening), _size(chapter, row), closing, details, flags)


def _grid(chapter: Chapter, rows: Records) -> Statement:
    name, known = rows[0]["policy"], [row for row in rows if has_number(row)]
    opening = f"{_population(chapter, rows[0])}policy {named(name)} {phrases.grid(chapter, name)}. "
    outcome = phrases.outcome(chapter, rows[0])
    flags = _flagged(rows, "shift") + _flagged(
        [one for row in rows for one in chapter.subgroups(row)], "subgroup"
    )
    if not known:
        return Statement(
            capitalised(opening) + "The data ", "cannot tell", f" how any affects the {outcome}.", [], flags
        )
    first, *last = known[:1] + known[1:][-1:]
    opening += f"It is estimated to {'multiply' if is_ratio(first) else 'change'} the {outcome} by "

    def placed(row: Row) -> str:
        return f" ({chapter.level} CI {chapter.interval(row)}) at a shift of {exact(row['shift'])}"

    # A shift of nothing has no effect by definition, so the other end says it all.
    if last and first["se"] == 0:
        first, last = last[0], []
    closing = placed(first) + "".join(
        f", and by {_size(chapter, row)}{placed(row)}" for row in last if row["se"]
    )
    details = ["The curve over shifts, and the table of estimates, give every shift."]
    return Statement(capitalised(opening), _size(chapter, first), f"{closing}.", details, flags)


def _population(chapter: Chapter, row: Row) -> str:
    parts = []
    if column := chapter.analysis.target_weights:
        parts.append(f"in the target population weighted by {named(column)}, ")
    if side := CONTRASTS[row["estimand"]].among:
        parts.append(f"among those who had {phrases.target(chapter, row[side])}, ")
    return "".join(parts)


def _size(chapter: Chapter, row: Row) -> str:
    number = chapter.number(row)
    if is_ratio(row):
        return number
    sign = "+" * (row["estimate"] > 0 and not number.startswith(MINUS))
    return f"{sign}{number}{' percentage points' * chapter.layout.is_binary}"


def _means(chapter: Chapter, row: Row) -> Iterator[str]:
    """The means in everyone are not those that an effect within one arm compares."""
    if CONTRASTS[row["estimand"]].among or is_ratio(row):
        return
    sides, is_binary = [], chapter.layout.is_binary
    for name in row["target"], row["reference"]:
        (mean,) = chapter.rows("estimates", estimand="mean", target=name, group=EVERYONE)
        article = "the " * (chapter.targets[name].kind == "natural")
        sides.append(
            f"{chapter.number(mean)}{'%' * is_binary} under {article}{phrases.target(chapter, name)}"
        )
    yield f"{'Risk' if is_binary else 'Mean'} {listed(sides)}."


def _tests(chapter: Chapter, row: Row) -> Iterator[str]:
    tests = chapter.about("subgroup_tests", row)
    if len(tests) > MOST_TESTS:
        yield f"Subgroups of {len(tests)} columns are compared below."
    elif tests:
        told = (f"{named(test['column'])} (p = {p_value(test['p_value'])})" for test in tests)
        yield f"Tested for a difference by {listed(told).replace('(p = <', '(p < ')}."


def _flagged(rows: Records, noun: str) -> list[str]:
    """Many rows' flags, as a count of each cause."""
    found = []
    for is_known, told in (False, "no estimate in"), (True, "flags in"):
        flags = [row["flags"] for row in rows if row["flags"] and has_number(row) == is_known]
        causes = dict.fromkeys(flag.partition(":")[0] for flag in flags)
        if flags:
            found.append(f"{told} {len(flags):,} of {counted(len(rows), noun)}: {listed(causes)}")
    return found
