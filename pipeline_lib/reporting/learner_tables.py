"""The tables that say how well each model fits, and what its learner chose."""

from collections import Counter
from math import isnan
from statistics import median

from pipeline_lib.reporting import phrases
from pipeline_lib.reporting.blocks import Table
from pipeline_lib.reporting.chapter import Chapter, Row
from pipeline_lib.reporting.rounding import exact, fixed, percent, significant
from pipeline_lib.reporting.text import capitalised, named

LOSSES = {"rmse": "root mean squared error", "log_loss": "log loss"}


def learner_tables(chapter: Chapter) -> list[Table]:
    return [_losses(chapter), _laws(chapter), _choices(chapter)]


def _losses(chapter: Chapter) -> Table:
    rows = [
        {
            "Model": _model(chapter, row["nuisance"], row["part"]),
            "Loss": LOSSES[row["loss"]],
            "Out of fold": significant(row["value"]),
            "With no predictors": "" if isnan(row["baseline"]) else significant(row["baseline"]),
            "Change": _change(row) if row["baseline"] > 0 else "",
        }
        for row in chapter.rows("losses")
    ]
    return Table(
        "How well each model predicts rows that it never saw", rows, labels=2, note="Lower is better."
    )


def _change(row: Row) -> str:
    return "+" * (row["value"] > row["baseline"]) + percent(row["value"] / row["baseline"] - 1)


def _model(chapter: Chapter, nuisance: str, part: str) -> str:
    if not part:
        return capitalised(nuisance)
    if nuisance == "outcome":
        return f"Outcome, where {phrases.target(chapter, part)}"
    return f"{capitalised(nuisance)} of {named(part)}"


def _laws(chapter: Chapter) -> Table:
    rows = [
        {
            "Dose": named(row["column"]),
            "Kind": row["kind"],
            "Atoms": row["atoms"],
            "Bins": f"{row['bins']:,}",
            "Calibration gap": fixed(row["calibration"], 3),
        }
        for row in chapter.rows("laws")
    ]
    note = (
        "If the fit is right, each dose's rank in its own fitted distribution is uniform. "
        "The gap is the ranks' largest distance from that."
    )
    return Table("The fitted distribution of each dose", rows, labels=3, note=note)


def _choices(chapter: Chapter) -> Table:
    by_model: dict[str, list[dict[str, str]]] = {}
    for (nuisance, path), rows in chapter.grouped("learners", "nuisance", "choice").items():
        model, path = _chooser(chapter, nuisance, path)
        values = [row["value"] for row in rows]
        cells = _commonest(values) if "grid." in path else _spread(values)
        by_model.setdefault(model, []).append({"Model": model, "Choice": named(_in_words(path))} | cells)
    cells_by_model = [cells for rows in by_model.values() for cells in rows]
    return Table("What the learners chose, across folds", cells_by_model, labels=2)


def _chooser(chapter: Chapter, nuisance: str, path: str) -> tuple[str, str]:
    """The model, named as in the table of losses, and the rest of a choice's dotted path."""
    if nuisance.startswith("law of "):
        column = nuisance.removeprefix("law of ")
        return _model(
            chapter, "density" if chapter.rows("laws", column=column) else "propensity", column
        ), path
    arm = max((arm for arm in chapter.layout.arms if path.startswith(f"arms.{arm}.")), key=len, default="")
    return _model(chapter, nuisance, arm), path.removeprefix(f"arms.{arm}.")


def _in_words(path: str) -> str:
    owner, _, argument = path.partition("grid.")
    words = owner.replace("weights.", "weight on ").replace(".", ": ").replace("_", " ")
    return words + argument


def _commonest(values: list[str]) -> dict[str, str]:
    ((commonest, count),) = Counter(values).most_common(1)
    return {"Typical": named(commonest), "Range": f"in {count} of {len(values)}"}


def _spread(values: list[str]) -> dict[str, str]:
    """A choice is text, which may or may not be a number."""
    try:
        numbers = list(map(float, values))
    except ValueError:
        return _commonest(values)
    is_whole = all(number.is_integer() for number in numbers)
    low, middle, high = (
        exact(number) if is_whole else significant(number, 2)
        for number in (min(numbers), median(numbers), max(numbers))
    )
    return {"Typical": middle, "Range": " to ".join(dict.fromkeys([low, high]))}
