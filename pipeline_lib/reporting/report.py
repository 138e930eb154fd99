"""The page, its figures and the tables for a manuscript."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from pipeline_lib.config.analysis import Analysis
from pipeline_lib.findings import Findings, joined
from pipeline_lib.reporting.documents import Documents
from pipeline_lib.sample.sample import Layout

TEMPLATES = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)


def report(
    findings: dict[str, list[Findings]],
    *,
    analyses: dict[str, Analysis],
    layouts: dict[str, Layout],
    provenance: dict[str, Any],
) -> Documents:
    tables = joined((name, found) for name, parts in findings.items() for found in parts)
    page = TEMPLATES.get_template("report.html").render(estimates=tables["estimates"], provenance=provenance)
    return Documents({"report.html": page})
