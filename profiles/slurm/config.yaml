# Use it with `--workflow-profile slurm`. docs/scale.md explains how to change it.
executor: slurm
jobs: 100         # Submitted at once.
cores: 8          # For one job, at most. No more than a node has.
retries: 2        # Each attempt asks for more memory and time, and resumes from its checkpoints.
latency-wait: 60  # Seconds for a file to appear on a shared disk.
slurm-init-seconds-before-status-checks: 10
slurm-status-command: squeue  # Unlike sacct, it needs no accounting database.

# The rest is as in profiles/default, which this one replaces.
rerun-triggers: [mtime]
ignore-incomplete: true
nolock: true
scheduler: greedy
quiet: [host]
