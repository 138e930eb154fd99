"""Reads the table, and stores one analysis's validated sample."""

from pipeline_lib.sample.prepare_data import prepare_data
from pipeline_lib.workflow.source import as_planned, read_source
from pipeline_lib.workflow.task import Task


def main(task: Task) -> None:
    sample = prepare_data(read_source(task.job["source"]), **task.settings(prepare_data))
    task.write(as_planned(sample, task.key))
