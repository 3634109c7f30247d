rule score_nuclei:
    """Score nuclei against time marks, forced alignments or syllable counts."""
    input:
        data=get_input("data", "prepare_data"),
        nuclei=get_input("nuclei", "rescore_lattices", "detect_nuclei"),
        alignments=get_input("alignments", "import_alignments", "align_transcripts"),
    output:
        utterances=report("exp/score/{key}/utterances.tsv", category="Scores", subcategory="{key}"),
        phones=report("exp/score/{key}/phones.tsv", category="Scores", subcategory="{key}"),
        manifest="exp/score/{key}/manifest.json",
    log:
        "exp/log/score/{key}.log",
    group:
        "scoring"
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(30),
    params:
        python=PYTHON,
        options=format_options("classes", "lexicon"),
    shell:
        "{params.python} -m steps.score_nuclei --data {input.data:q} --nuclei {input.nuclei:q}"
        " --alignments {input.alignments:q} {params.options}"
        " --log {log:q} --output {output.manifest:q}"


rule write_report:
    """Write a target's tables and plots, from its runs' scores and training."""
    input:
        scores=get_input("scores", "score_nuclei"),
        tuning=get_input("tuning", "score_nuclei"),
        labels=get_input("labels", "map_labels"),
        training=get_input("training", "train_gmm", "train_network"),
        models=get_input("models", "export_model", "train_network"),
    output:
        markdown="exp/report/{key}/results.md",
        page=report("exp/report/{key}/results.html", category="Results", subcategory="{key}"),
        table=report("exp/report/{key}/results.tsv", category="Results", subcategory="{key}"),
        manifest="exp/report/{key}/manifest.json",
    log:
        "exp/log/report/{key}.log",
    group:
        "scoring"
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(20),
    params:
        python=PYTHON,
        options=format_options("target", "runs", "corpora", "by_phone", "formats", "notes"),
    shell:
        "{params.python} -m steps.write_report --inputs {input:q} {params.options}"
        " --log {log:q} --output {output.manifest:q}"
