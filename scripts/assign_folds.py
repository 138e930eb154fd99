"""Stores one repeat's folds."""

from pipeline_lib.fitting.assign_folds import assign_folds
from pipeline_lib.sample.sample import Sample
from pipeline_lib.workflow.task import Task


def main(task: Task) -> None:
    (sample,) = task.inputs
    task.write(assign_folds(task.read(sample, Sample), **task.settings(assign_folds)))
