"""The first study that is written for a table."""

import numpy as np
import pandas as pd
import pytest

from pipeline_lib.cli.first_study import write_example, write_study
from pipeline_lib.config.loading import load_study
from pipeline_lib.errors import StudyError
from pipeline_lib.reading.files import read_table
from pipeline_lib.sample.prepare_data import prepare_data
from pipeline_lib.treatment.feasibility import check_policies
from pipeline_lib.treatment.targets import list_targets

ROWS = 600
DOSES = {
    "continuous": lambda rng: rng.normal(size=ROWS),
    "tiny": lambda rng: rng.lognormal(size=ROWS) * 1e-7,
    "spike at zero": lambda rng: np.maximum(rng.normal(size=ROWS), 0),
    "spikes at both ends": lambda rng: rng.normal(size=ROWS).clip(-1, 1),
    "counts": lambda rng: rng.poisson(8, ROWS),
    "tenths": lambda rng: rng.integers(0, 30, ROWS) / 10,
    "heaped": lambda rng: rng.choice([0, 1, 2, 3, 5, 10, 15, 20, 25, 30, 40, 60], ROWS),
    "doubling": lambda rng: 2.0 ** rng.integers(0, 12, ROWS),
}


@pytest.fixture
def written(tmp_path):
    """Writes a study for these columns, and checks it as a run would before fitting."""

    def write(columns):
        rng = np.random.default_rng(0)
        frame = pd.DataFrame({"y": rng.normal(size=ROWS), "a": rng.integers(0, 2, ROWS), **columns})
        frame.to_csv(tmp_path / "my data #1.csv", index=False)
        path = tmp_path / "studies" / "study.yaml"
        write_study(tmp_path / "my data #1.csv", "y", "a", path)
        study = load_study(path)
        assert study.files.data == "../my data #1.csv"
        analysis, data = study.analyses["main"], path.parent / study.files.data
        table = read_table(data, analysis.columns, study.files.reading, as_labels=analysis.label_columns)
        sample = prepare_data(table, analysis)
        check_policies(list_targets(analysis, sample.layout), sample, by_classifier=False)
        return analysis, path.read_text(encoding="utf-8")

    return write


def test_columns_get_their_roles(written):
    rows = np.arange(ROWS)
    analysis, text = written(
        {
            "code": [*range(ROWS - 1), "17b"],
            "age": rows % 50,
            "income": np.random.default_rng(1).choice(10**6, ROWS, replace=False),
            "clinic_id": rows % 7,
            "wave": 1,
            "blank": np.nan,
            "height": ["tall", *(rows[1:] % 40)],
        }
    )
    assert (analysis.id, analysis.covariates, analysis.policies) == ("code", ("age", "income"), {})
    for reason in ("'clinic_id' looks like an id", "'wave' has one", "'blank' is empty", "'tall' in row 2"):
        assert reason in text
    assert "measured before" in text


def test_any_column_name_survives(written):
    names = ["a: b", "#1", "null", "007", "1e3", "it's", 'say "hi"', "[x]", "=1+1", "c\\d", "two\nlines"]
    names += ["größe", "\u201cq\u201d", "x\xa0y", "*", "😀", "$(ls); echo"]
    analysis, _ = written({name: np.arange(ROWS) % 3 for name in names})
    assert list(analysis.covariates) == names


@pytest.mark.parametrize("draw", DOSES.values(), ids=DOSES)
def test_a_dose_gets_a_policy_that_is_accepted(written, draw):
    analysis, _ = written({"a": draw(np.random.default_rng(2)), "x": np.arange(ROWS) % 3})
    assert analysis.moves("higher")["a"].shift[0] > 0


def test_nothing_is_overwritten_and_a_wrong_name_writes_nothing(tmp_path):
    write_example(path := tmp_path / "config.yaml")
    data = tmp_path / load_study(path).files.data
    with pytest.raises(StudyError, match="did you mean 'quit'"):
        write_study(data, "death", "quitt", tmp_path / "new.yaml")
    assert not (tmp_path / "new.yaml").exists()
    path.write_text("mine")
    with pytest.raises(StudyError, match="already exists"):
        write_study(data, "death", "quit", path)
    with pytest.raises(StudyError, match="already exists"):
        write_example(path)
    assert path.read_text() == "mine"
