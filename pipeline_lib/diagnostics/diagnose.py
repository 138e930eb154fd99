"""The diagnostic tables of one analysis, from its first repeat."""

from pipeline_lib.diagnostics.balance import Covariates, balance_rows, covariate_rows
from pipeline_lib.diagnostics.fits import choice_rows, law_rows, loss_rows
from pipeline_lib.diagnostics.histograms import histogram_rows
from pipeline_lib.diagnostics.weights import influence_rows, overlap_rows
from pipeline_lib.findings import Findings
from pipeline_lib.fitting.nuisances import Nuisances
from pipeline_lib.inference.group import Group
from pipeline_lib.inference.question import Question
from pipeline_lib.sample.sample import Sample


def diagnose(sample: Sample, nuisances: Nuisances, *, question: Question) -> Findings:
    everyone, covariates = Group(sample, nuisances, question, repeat=0), Covariates(sample)
    return Findings(
        {
            "flow": [sample.layout.flow],
            "covariates": covariate_rows(covariates),
            "losses": loss_rows(sample, nuisances),
            "learners": choice_rows(sample, nuisances),
            "laws": law_rows(sample, nuisances),
            "overlap": overlap_rows(everyone),
            "balance": balance_rows(everyone, covariates),
            "influence": influence_rows(everyone),
            "histograms": histogram_rows(everyone),
        }
    )
