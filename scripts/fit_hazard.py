"""Fits a dose's law in one fold."""

from pipeline_lib.fitting.assign_folds import Folds
from pipeline_lib.fitting.fit_hazard import fit_hazard
from pipeline_lib.sample.sample import Sample
from pipeline_lib.workflow.task import Task


def main(task: Task) -> None:
    sample, folds = task.inputs
    task.write(fit_hazard(task.read(sample, Sample), task.read(folds, Folds), **task.settings(fit_hazard)))
