"""Pools one analysis's repeats into estimates, intervals and bounds."""

from pipeline_lib.inference.estimate import Repeat
from pipeline_lib.inference.pool_repeats import pool_repeats
from pipeline_lib.workflow.task import Task


def main(task: Task) -> None:
    task.write(pool_repeats(*task.read_all(task.inputs, Repeat), **task.settings(pool_repeats)))
