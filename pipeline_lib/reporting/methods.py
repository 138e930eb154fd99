"""The methods paragraph, written from an analysis's resolved settings."""

from collections.abc import Iterator

from pipeline_lib.config.learners import Learner
from pipeline_lib.inference.contrasts import CONTRASTS
from pipeline_lib.reporting import phrases
from pipeline_lib.reporting.chapter import Chapter, is_ratio
from pipeline_lib.reporting.rounding import exact, significant
from pipeline_lib.reporting.text import capitalised, counted, listed, named

PRESETS = {
    "auto": "smooth regression followed by gradient-boosted trees",
    "linear": "regression on main effects",
    "boosting": "gradient-boosted trees",
    "forest": "a random forest",
    "ensemble": "a Super Learner ensemble",
}
ESTIMATORS = {
    "one_step": "the one-step (augmented inverse probability weighted) estimator",
    "tmle": "targeted maximum likelihood estimation",
}


def methods(chapter: Chapter, version: str) -> str:
    parts = _question, _assumptions, _fits, _weights, _inference, _sensitivity
    return " ".join(
        [*(sentence for part in parts for sentence in part(chapter)), f"We used Foldwise {version}."]
    )


def _question(chapter: Chapter) -> Iterator[str]:
    analysis, layout = chapter.analysis, chapter.layout
    outcome = f"the risk of {phrases.event(layout)}" if layout.is_binary else named(analysis.outcome)
    yield (
        f"We estimated the effect of {listed(map(named, analysis.treatment))} on {outcome} "
        f"in {counted(layout.flow['analysed'], 'row')}."
    )
    if dropped := layout.flow["no_treatment"]:
        yield f"We left out {counted(dropped, 'row')} with no recorded treatment."
    if between := [row for row in chapter.effects if chapter.targets[row["target"]].kind == "arm"]:
        arms = dict.fromkeys(named(row["target"]) for row in between)
        yield f"We compared arm{'s' * (len(arms) > 1)} {listed(arms)} with arm {named(between[0]['reference'])}."
    for name in analysis.policies:
        is_grid = name in chapter.grids
        told = phrases.grid(chapter, name) if is_grid else phrases.policy(layout, chapter.targets[name].moves)
        yield f"Policy {named(name)} {told}."
    if analysis.policies:
        which = "The policy" if len(analysis.policies) == 1 else "Each policy"
        yield f"{which} was compared with the natural course, in which treatment stays as observed."
    yield f"Effects are given as {listed(dict.fromkeys(_estimands(chapter)))}."


def _estimands(chapter: Chapter) -> Iterator[str]:
    difference = "risk differences" if chapter.layout.is_binary else "differences in means"
    among = {"target": " among the treated", "reference": " among the controls", None: ""}
    for row in chapter.effects:
        if is_ratio(row):
            yield phrases.measure(chapter, row).lower().replace("ratio", "ratios")
        else:
            yield difference + among[CONTRASTS[row["estimand"]].among]


def _assumptions(chapter: Chapter) -> Iterator[str]:
    covariates = chapter.analysis.adjusted_for
    yield f"We adjusted for {listed(map(named, covariates)) or 'no covariates'}."
    if any(row["missing"] for row in chapter.rows("covariates", arm="")):
        yield "Missing covariates were imputed within each training fold, with an indicator."
    yield (
        "A causal reading assumes no unmeasured confounding, positivity, consistency and no interference "
        "between rows."
    )
    if missing := chapter.layout.flow["no_outcome"]:
        yield (
            f"The outcome was missing in {counted(missing, 'row')}, which we kept, taking it to be missing at "
            "random given treatment and covariates."
        )


def _fits(chapter: Chapter) -> Iterator[str]:
    analysis, layout = chapter.analysis, chapter.layout
    crossfit, learners = analysis.crossfit, analysis.learners
    if crossfit.fold_column:
        folds = f"the folds given in {listed(map(named, crossfit.fold_column))}"
    else:
        folds = f"{crossfit.folds} folds{' of whole clusters' * bool(analysis.cluster)}"
    yield (
        f"Estimation was doubly robust, by {ESTIMATORS[analysis.estimator]}, cross-fitted over {folds} "
        f"(seed {crossfit.seed})."
    )
    if crossfit.splits > 1:
        yield (
            f"We report the median over {crossfit.splits} splits, with a standard error that includes the "
            "variation between them."
        )
    fitted: dict[str, list[str]] = {_learner(learners.outcome): ["the outcome"]}
    for nuisance, how in _treatment_models(chapter):
        fitted.setdefault(how, []).append(nuisance)
    if layout.flow["no_outcome"]:
        how = _learner(learners.missingness or learners.treatment)
        fitted.setdefault(how, []).append("the chance of an observed outcome")
    yield f"We modelled {'; and '.join(f'{listed(what)} by {how}' for how, what in fitted.items())}."


def _treatment_models(chapter: Chapter) -> Iterator[tuple[str, str]]:
    learner = chapter.analysis.learners.treatment
    for row in chapter.rows("losses", nuisance="propensity"):
        yield f"the propensity of {named(row['part'])}", _learner(learner)
    for law in chapter.rows("laws"):
        how = {"auto": "smooth regression", "linear": "logistic regression"}.get(learner.preset or "")
        atoms = f", with atoms at {law['atoms']}," * bool(law["atoms"])
        yield (
            f"the conditional distribution of {named(law['column'])}{atoms}",
            f"a pooled hazard over {law['bins']:,} bins, fitted by {how or _learner(learner)}",
        )
    if chapter.analysis.policies and chapter.analysis.ratio == "classifier":
        yield (
            "each policy's density ratio",
            f"classifying assigned against observed rows with {_learner(learner)}",
        )


def _learner(learner: Learner) -> str:
    if learner.preset:
        return PRESETS[learner.preset]
    if learner.ensemble:
        return f"a Super Learner of {listed(map(_learner, learner.ensemble))}"
    settings = [f"{key} = {value}" for key, value in learner.params.items()]
    settings += [f"{key} tuned over {values}" for key, values in learner.grid.items()]
    name = named(learner.class_name or type(learner.estimator).__name__)
    return f"{name} ({', '.join(map(named, settings))})" if settings else name


def _weights(chapter: Chapter) -> Iterator[str]:
    analysis = chapter.analysis
    if analysis.sampling_weights:
        yield f"Every fit and mean was weighted by the sampling weights in {named(analysis.sampling_weights)}."
    if analysis.target_weights:
        yield f"Effects were averaged over a target population weighted by {named(analysis.target_weights)}."
    rows = [row for row in chapter.rows("overlap") if row["clip"]]
    if caps := sorted({1 / row["clip"] for row in rows}):
        cap = " to ".join(dict.fromkeys(significant(cap) for cap in (caps[0], caps[-1])))
        kinds = {"arm": "inverse propensities", "policy": "density ratios"}
        yield f"{capitalised(listed(dict.fromkeys(kinds[row['kind']] for row in rows)))} were capped at {cap}."
    if analysis.normalise_weights:
        yield "The weights of each arm or policy were normalised to a mean of one."


def _inference(chapter: Chapter) -> Iterator[str]:
    analysis, design = chapter.analysis, []
    if analysis.cluster:
        design.append(f"{counted(chapter.layout.flow['clusters'], 'cluster')} of {named(analysis.cluster)}")
    if analysis.strata:
        design.append(f"the strata of {named(analysis.strata)}")
    allowing = f", allowing for {listed(design)}" * bool(design)
    logged = ", on the log scale for ratios" * any(map(is_ratio, chapter.effects))
    yield f"Standard errors and {chapter.level} confidence intervals come from the influence function{allowing}{logged}."
    if analysis.subgroups:
        yield f"Effects within subgroups of {listed(map(named, analysis.subgroups))} were compared by Wald tests."
    if analysis.curves:
        yield f"Effects were projected on a natural cubic spline in {listed(map(named, analysis.curves))}."
    if (
        any(row["joint_high"] > row["ci_high"] for row in chapter.rows("estimates") if row["reference"])
        or analysis.curves
    ):
        yield f"Joint intervals come from a multiplier bootstrap with {analysis.bootstrap_draws:,} draws."


def _sensitivity(chapter: Chapter) -> Iterator[str]:
    if chapter.rows("sensitivity"):
        benchmarks = [" with ".join(map(named, names)) for names in chapter.analysis.sensitivity.benchmarks]
        measured = f", and refitted without {listed(benchmarks, 'and without')} as a benchmark" * bool(
            benchmarks
        )
        yield f"We bounded the bias from {confounder(chapter)}{measured}."


def confounder(chapter: Chapter) -> str:
    settings = chapter.analysis.sensitivity
    aligned = f", with a correlation of {exact(settings.correlation)} between the two" * (
        settings.correlation < 1
    )
    return (
        f"an omitted confounder that explains {exact(100 * settings.outcome_share)}% of the outcome's residual "
        f"variance and {exact(100 * settings.treatment_share)}% of the variation in the weights{aligned}"
    )
