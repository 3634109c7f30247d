rule compute_features:
    """Compute PLP features for a GMM, or mel power for the network, as a Kaldi archive."""
    input:
        data=get_input("data", "prepare_data"),
    output:
        archive="exp/features/{key}/feats.ark",
        scp="exp/features/{key}/feats.scp",
        manifest="exp/features/{key}/manifest.json",
    log:
        "exp/log/features/{key}.log",
    threads: ALL_CORES
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(60),
    params:
        python=PYTHON,
        options=format_options("frontend"),
    shell:
        "{params.python} -m steps.compute_features --data {input.data:q} {params.options}"
        " --threads {threads} --log {log:q} --output {output.manifest:q}"
