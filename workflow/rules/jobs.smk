from pipeline_lib.plan.job import FIT_RULES

# Every rule runs the script of its name, on the inputs and with the resources that the plan gives its job.
RULES = [
    "prepare_data",  # for each analysis
    "assign_folds",  # for each repeat
    "fit_hazard",  # for each repeat and fold: a dose's law
    "fit_nuisance",  # for each repeat, fold and role: outcome, propensity, missingness, ratio
    "assemble",  # for each repeat
    "estimate",  # for each repeat
    "pool_repeats",  # for each analysis
    "diagnose",  # for each analysis
    "report",
    "publish",
]


wildcard_constraints:
    key="[0-9a-f]{32}",


def inputs(wildcards):
    # No flag reaches a cluster's group jobs, and without this each of their fits starts another Snakemake.
    if workflow.remote_exec:
        workflow.execution_settings.use_threads = True
    return agenda.inputs(wildcards)


for step in RULES:

    rule:
        name:
            step
        input:
            inputs,
        output:
            f"{step}/{{key}}.parquet",
        log:
            f"logs/{step}/{{key}}.log",
        threads: 1
        resources:
            mem_mb=agenda.megabytes,
            runtime=agenda.minutes,
        group:
            agenda.group if step in FIT_RULES else None  # a rule that may be grouped is never local
        run:
            agenda.run(ROOT / "scripts" / f"{rule}.py", wildcards)


workflow.localrules(*filter(agenda.is_local, RULES))
