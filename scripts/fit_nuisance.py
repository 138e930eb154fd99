"""Fits the outcome, the propensity, who is observed, or a policy's ratio, in one fold."""

from pipeline_lib.fitting.assign_folds import Folds
from pipeline_lib.fitting.fit_nuisance import fit_nuisance
from pipeline_lib.sample.sample import Sample
from pipeline_lib.workflow.task import Task


def main(task: Task) -> None:
    sample, folds = task.inputs
    task.write(
        fit_nuisance(task.read(sample, Sample), task.read(folds, Folds), **task.settings(fit_nuisance))
    )
