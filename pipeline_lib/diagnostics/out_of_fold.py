"""The row-level table of one repeat."""

import numpy as np

from pipeline_lib.fitting.nuisances import Nuisances
from pipeline_lib.inference.group import Group
from pipeline_lib.inference.question import Question
from pipeline_lib.sample.sample import Sample


def out_of_fold_columns(
    sample: Sample, nuisances: Nuisances, question: Question, repeat: int
) -> dict[str, np.ndarray]:
    """Scores are the one-step ones, before target weights: their weighted mean is the target's plain mean."""
    everyone = Group(sample, nuisances, question, repeat)
    columns = {
        "id": sample.ids,
        "repeat": np.full(len(sample), repeat, dtype=np.int32),
        "fold": nuisances.fold,
        "prediction": nuisances.prediction,
    }
    if not sample.is_observed.all():
        columns["observed_chance"] = nuisances.observed_chance
    if not sample.layout.arms:
        for (_, component), heights in zip(sample.layout.fitted, nuisances.heights.T, strict=False):
            columns[f"density_{component.name}"] = heights
    correction = (everyone.outcome - nuisances.prediction) / everyone.floored(nuisances.observed_chance)
    for index, target in enumerate(question.targets):
        named = {"prediction": nuisances.assigned_predictions[:, index]}
        if target.kind == "arm":
            named["propensity"] = nuisances.propensities[:, index]
            limits = everyone.floors[index], everyone.ceilings[index]
            named["clipped_propensity"] = np.clip(named["propensity"], *limits)
        elif target.kind == "policy":
            named["raw_ratio"] = nuisances.ratios[:, index]
        named["ratio"] = everyone.ratio(index)
        named["score"] = named["prediction"] + named["ratio"] * correction
        columns |= {f"{name}_{target.name}": values for name, values in named.items()}
    return columns
