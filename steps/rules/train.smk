rule train_bigram:
    """Estimate the class bigram of the training speakers."""
    input:
        labels=get_input("labels", "map_labels"),
    output:
        arpa="exp/bigram/{key}/bigram.arpa",
        manifest="exp/bigram/{key}/manifest.json",
    log:
        "exp/log/bigram/{key}.log",
    group:
        "labelling"
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(10),
    params:
        python=PYTHON,
        options=format_options("vowel_bonus"),
    shell:
        "{params.python} -m steps.train_bigram --labels {input.labels:q} {params.options}"
        " --log {log:q} --output {output.manifest:q}"


rule train_gmm:
    """Train one band's GMM-HMM from the labels, doubling its mixtures."""
    input:
        features=get_input("features", "compute_features"),
        labels=get_input("labels", "map_labels"),
        bigram=get_input("bigram", "train_bigram"),
    output:
        model="exp/gmm/{key}/model.json",
        manifest="exp/gmm/{key}/manifest.json",
    log:
        "exp/log/gmm/{key}.log",
    threads: ALL_CORES
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(120),
    params:
        python=PYTHON,
        options=format_options("gmm"),
    shell:
        "{params.python} -m steps.train_gmm --features {input.features:q} --labels {input.labels:q}"
        " --bigram {input.bigram:q} {params.options} --threads {threads}"
        " --log {log:q} --output {output.manifest:q}"


rule train_network:
    """Train and calibrate the hybrid model, or the head over a pretrained encoder."""
    input:
        data=get_input("data", "prepare_data"),
        features=get_input("features", "compute_features"),
        labels=get_input("labels", "map_labels"),
        alignments=get_input("alignments", "import_alignments", "align_transcripts"),
        bigram=get_input("bigram", "train_bigram"),
        sounds=get_input("sounds", "compute_features"),
        rooms=get_input("rooms", "compute_features"),
    output:
        model="exp/network/{key}/model.json",
        weights="exp/network/{key}/network.npz",
        manifest="exp/network/{key}/manifest.json",
    log:
        "exp/log/network/{key}.log",
    threads: ALL_CORES
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(240),
    params:
        python=PYTHON,
        options=format_options(
            "weights",
            "sound_weights",
            "filled_pauses",
            "initial_model",
            "network",
            "encoder",
            "encoder_directory",
        ),
    shell:
        "{params.python} -m steps.train_network --data {input.data:q} --features {input.features:q}"
        " --labels {input.labels:q} --alignments {input.alignments:q} --bigram {input.bigram:q}"
        " --sounds {input.sounds:q} --rooms {input.rooms:q} {params.options} --threads {threads}"
        " --log {log:q} --output {output.manifest:q}"


rule export_model:
    """Merge a run's bands into one model, with the grammar scale of fewest held-out errors."""
    input:
        bands=get_input("bands", "train_gmm"),
        tuning=get_input("tuning", "score_nuclei"),
    output:
        model="exp/model/{key}/model.json",
        manifest="exp/model/{key}/manifest.json",
    log:
        "exp/log/model/{key}.log",
    group:
        "scoring"
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(10),
    params:
        python=PYTHON,
        options=format_options("grammar_scale"),
    shell:
        "{params.python} -m steps.export_model --bands {input.bands:q} --tuning {input.tuning:q}"
        " {params.options} --log {log:q} --output {output.manifest:q}"
