"""Joins one repeat's fits, a fold at a time, into its out-of-fold nuisances."""

from pipeline_lib.fitting.assemble import assemble
from pipeline_lib.fitting.assign_folds import Folds
from pipeline_lib.fitting.fit import Fit
from pipeline_lib.sample.sample import Sample
from pipeline_lib.workflow.task import Task


def main(task: Task) -> None:
    sample, folds, by_fold = task.inputs
    fits = (task.read_all(by_role, Fit) for by_role in by_fold)
    task.write(assemble(task.read(sample, Sample), task.read(folds, Folds), fits, **task.settings(assemble)))
