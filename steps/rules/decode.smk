rule decode_lattices:
    """Decode a corpus, or a training corpus's held-out speakers, into lattices."""
    input:
        data=get_input("data", "prepare_data"),
        bands=get_input("bands", "train_gmm"),
        held_out=get_input("held_out", "map_labels"),
    output:
        archive="exp/lattices/{key}/lattices.ark",
        scp="exp/lattices/{key}/lattices.scp",
        manifest="exp/lattices/{key}/manifest.json",
    log:
        "exp/log/lattices/{key}.log",
    threads: ALL_CORES
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(60),
    params:
        python=PYTHON,
        options=format_options("beam", "write_slf"),
    shell:
        "{params.python} -m steps.decode_lattices --data {input.data:q} --bands {input.bands:q}"
        " --held-out {input.held_out:q} {params.options} --threads {threads}"
        " --log {log:q} --output {output.manifest:q}"


rule rescore_lattices:
    """Find each lattice's best path and its nuclei, at each grammar scale."""
    input:
        lattices=get_input("lattices", "decode_lattices"),
        bands=get_input("bands", "train_gmm"),
    output:
        nuclei="exp/rescore/{key}/nuclei.jsonl",
        manifest="exp/rescore/{key}/manifest.json",
    log:
        "exp/log/rescore/{key}.log",
    group:
        "scoring"
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(30),
    params:
        python=PYTHON,
        options=format_options("scales"),
    shell:
        "{params.python} -m steps.rescore_lattices --lattices {input.lattices:q}"
        " --bands {input.bands:q} {params.options} --log {log:q} --output {output.manifest:q}"


rule detect_nuclei:
    """Detect nuclei in audio, with a trained network, a ready model or a baseline."""
    input:
        data=get_input("data", "prepare_data"),
        network=get_input("network", "train_network"),
    output:
        nuclei="exp/detect/{key}/nuclei.jsonl",
        manifest="exp/detect/{key}/manifest.json",
    log:
        "exp/log/detect/{key}.log",
    threads: ALL_CORES
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(60),
    params:
        python=PYTHON,
        options=format_options("model"),
    shell:
        "{params.python} -m steps.detect_nuclei --data {input.data:q} --network {input.network:q}"
        " {params.options} --threads {threads} --log {log:q} --output {output.manifest:q}"
