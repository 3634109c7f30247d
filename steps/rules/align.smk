ruleorder: import_alignments > align_transcripts


rule import_alignments:
    """Convert a corpus's own time marks, or another aligner's TextGrid, MLF or CTM files."""
    input:
        data=get_input("data", "prepare_data"),
    output:
        phones="exp/align/{key}/phones.ctm",
        words="exp/align/{key}/words.ctm",
        failed=report(
            "exp/align/{key}/failed.tsv", category="Failed alignments", subcategory="{key}"
        ),
        manifest="exp/align/{key}/manifest.json",
    log:
        "exp/log/align/{key}.log",
    wildcard_constraints:
        key=r"[^/]+\+imported-[0-9a-f]+",
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(60),
    params:
        python=PYTHON,
        options=format_options("source"),
    shell:
        "{params.python} -m steps.import_alignments --data {input.data:q} {params.options}"
        " --log {log:q} --output {output.manifest:q}"


rule align_transcripts:
    """Force-align transcripts or hypotheses: English with PocketSphinx, any `language` with a hybrid."""
    input:
        data=get_input("data", "prepare_data"),
        hypotheses=get_input("hypotheses", "recognize_words"),
    output:
        phones="exp/align/{key}/phones.ctm",
        words="exp/align/{key}/words.ctm",
        failed=report(
            "exp/align/{key}/failed.tsv", category="Failed alignments", subcategory="{key}"
        ),
        manifest="exp/align/{key}/manifest.json",
    log:
        "exp/log/align/{key}.log",
    threads: ALL_CORES
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(180),
    params:
        python=PYTHON,
        options=format_options("lexicon", "model", "language", "force_vowels"),
    shell:
        "{params.python} -m steps.align_transcripts --data {input.data:q}"
        " --hypotheses {input.hypotheses:q} {params.options} --threads {threads}"
        " --log {log:q} --output {output.manifest:q}"


rule map_labels:
    """Map aligned phones to classes by frame, and select the held-out speakers."""
    input:
        data=get_input("data", "prepare_data"),
        alignments=get_input("alignments", "import_alignments", "align_transcripts"),
    output:
        frame_labels="exp/labels/{key}/ali.scp",
        mlf="exp/labels/{key}/labels.mlf",
        train="exp/labels/{key}/train",
        held_out="exp/labels/{key}/held_out",
        manifest="exp/labels/{key}/manifest.json",
    log:
        "exp/log/labels/{key}.log",
    group:
        "labelling"
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(20),
    params:
        python=PYTHON,
        options=format_options("classes", "held_out"),
    shell:
        "{params.python} -m steps.map_labels --data {input.data:q}"
        " --alignments {input.alignments:q} {params.options}"
        " --log {log:q} --output {output.manifest:q}"
