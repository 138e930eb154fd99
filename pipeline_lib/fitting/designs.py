"""The held-out rows at which a component's law must be predicted."""

from collections.abc import Iterator

import numpy as np

from pipeline_lib.sample.sample import Sample
from pipeline_lib.treatment.chain import design_name
from pipeline_lib.treatment.policy import Moves, Policy


def held_out_designs(
    sample: Sample, rows: np.ndarray, component: int, policies: tuple[Moves, ...]
) -> Iterator[tuple[str, np.ndarray]]:
    """Feature values at the observed earlier components, and at each counterfactual that a policy needs."""
    values = sample.features(rows, component).values
    observed = sample.treatment[rows, :component]
    seen = {design_name(observed)}
    yield design_name(observed), values
    for moves in policies:
        for earlier in Policy(moves, sample, rows).designs(component):
            if (name := design_name(earlier)) not in seen:
                seen.add(name)
                yield name, np.hstack([earlier, values[:, component:]])
