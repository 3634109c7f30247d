cores: all
# An artifact's hash covers its settings, inputs and logic, so Snakemake need not compare them.
rerun-triggers: [mtime]
# A job is complete exactly when its manifest exists, even if Snakemake was killed just then.
ignore-incomplete: true
# Snakemake's lock outlives a killed run. The Snakefile holds one that does not.
nolock: true
scheduler: greedy
quiet: [host]
