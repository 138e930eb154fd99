# `foldwise run --slurm` adds this to the default profile.
executor: slurm
jobs: 100
retries: 2 # each with twice the memory and time
latency-wait: 60
group-components:
  - small_fits=10
slurm-pass-command-as-script: true # nothing in a path reaches a second shell
slurm-status-command: squeue # unlike sacct, it needs no accounting database
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5
