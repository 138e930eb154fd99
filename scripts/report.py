"""Writes the report and its figures."""

from pipeline_lib.findings import Findings
from pipeline_lib.reporting.report import report
from pipeline_lib.workflow.task import Task


def main(task: Task) -> None:
    task.write(report(*task.read_all(task.inputs, Findings), **task.settings(report)))
