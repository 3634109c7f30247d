rule estimate_shard:
    """Run `speakrate estimate` on one shard of a corpus's recordings or a manifest's items."""
    output:
        rates="exp/estimate/{key}/rates.tsv",
        nuclei="exp/estimate/{key}/nuclei.tsv",
        manifest="exp/estimate/{key}/manifest.json",
    log:
        "exp/log/estimate/{key}.log",
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(60),
    params:
        python=PYTHON,
        options=format_options(
            "corpus",
            "first",
            "start",
            "count",
            "digest",
            "model",
            "options",
            "intervals",
            "nuclei",
            "items",
        ),
    shell:
        "{params.python} -m steps.estimate_shard {params.options}"
        " --log {log:q} --output {output.manifest:q}"


rule merge_shards:
    """Concatenate the shards' tables, in the order of the recordings."""
    input:
        shards=get_input("shards", "estimate_shard"),
    output:
        rates="exp/merge/{key}/rates.tsv",
        markdown="exp/merge/{key}/results.md",
        page=report("exp/merge/{key}/results.html", category="Results", subcategory="{key}"),
        manifest="exp/merge/{key}/manifest.json",
    log:
        "exp/log/merge/{key}.log",
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(20),
    params:
        python=PYTHON,
        options=format_options("nuclei"),
    shell:
        "{params.python} -m steps.merge_shards --shards {input.shards:q} {params.options}"
        " --log {log:q} --output {output.manifest:q}"
