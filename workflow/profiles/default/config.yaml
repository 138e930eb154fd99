# Snakemake loads this by itself, through the `profiles` link beside the Snakefile.
force-use-threads: true # a job goes to a warm worker, and not to a second Snakemake
scheduler: greedy
max-jobs-per-timespan: 10000/1s
# The plan knows what is done, and holds a lock that ends with its process.
nolock: true
drop-metadata: true
rerun-incomplete: true
rerun-triggers: mtime
