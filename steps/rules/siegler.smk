from steps.siegler_targets import define_fast_speech, define_rate_metrics, define_rescoring


rule rate_metrics:
    """Measure Siegler's rate metrics on a corpus, against word errors and blind estimates."""
    input:
        request_results("rate_metrics", define_rate_metrics),


rule fast_speech:
    """Test each of Siegler's compensation techniques on fast and on normal speech."""
    input:
        request_results("fast_speech", define_fast_speech),


rule rescore_by_rate:
    """Test a language weight and an insertion penalty for each band of blind rate."""
    input:
        request_results("rescore_by_rate", define_rescoring),


rule fit_durations:
    """Fit a duration histogram for each phone of the training corpora."""
    input:
        alignments=get_input("alignments", "import_alignments", "align_transcripts"),
    output:
        histograms="exp/durations/{key}/durations.json",
        manifest="exp/durations/{key}/manifest.json",
    log:
        "exp/log/durations/{key}.log",
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(20),
    params:
        python=PYTHON,
    shell:
        "{params.python} -m steps.fit_durations --alignments {input.alignments:q}"
        " --log {log:q} --output {output.manifest:q}"


rule recognize_words:
    """Recognise a corpus, or a random part of it, with PocketSphinx."""
    input:
        data=get_input("data", "prepare_data"),
    output:
        text="exp/recognize/{key}/text",
        manifest="exp/recognize/{key}/manifest.json",
    log:
        "exp/log/recognize/{key}.log",
    threads: ALL_CORES
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(480),
    params:
        python=PYTHON,
        options=format_options("minutes"),
    shell:
        "{params.python} -m steps.recognize_words --data {input.data:q} {params.options}"
        " --threads {threads}"
        " --log {log:q} --output {output.manifest:q}"


rule write_rate_report:
    """Write the tables and figures of the thesis's chapter 4."""
    input:
        data=get_input("data", "prepare_data"),
        alignments=get_input("alignments", "import_alignments", "align_transcripts"),
        durations=get_input("durations", "fit_durations"),
        recognized=get_input("recognized", "recognize_words"),
        realigned=get_input("realigned", "align_transcripts"),
        nuclei=get_input("nuclei", "detect_nuclei"),
        scores=get_input("scores", "score_nuclei"),
    output:
        markdown="exp/rate_report/{key}/results.md",
        page=report("exp/rate_report/{key}/results.html", category="Results", subcategory="{key}"),
        table=report("exp/rate_report/{key}/results.tsv", category="Results", subcategory="{key}"),
        manifest="exp/rate_report/{key}/manifest.json",
    log:
        "exp/log/rate_report/{key}.log",
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(60),
    params:
        python=PYTHON,
        options=format_options("corpus", "note", "hypotheses"),
    shell:
        "{params.python} -m steps.write_rate_report --data {input.data:q}"
        " --alignments {input.alignments:q} --durations {input.durations:q}"
        " --recognized {input.recognized:q} --realigned {input.realigned:q}"
        " --nuclei {input.nuclei:q} --scores {input.scores:q} {params.options}"
        " --log {log:q} --output {output.manifest:q}"


rule select_rate_groups:
    """Sample a corpus's fast and normal speech, by duration percentile."""
    input:
        data=get_input("data", "prepare_data"),
        alignments=get_input("alignments", "import_alignments", "align_transcripts"),
        durations=get_input("durations", "fit_durations"),
    output:
        groups="exp/rate_groups/{key}/groups.json",
        manifest="exp/rate_groups/{key}/manifest.json",
    log:
        "exp/log/rate_groups/{key}.log",
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(60),
    params:
        python=PYTHON,
        options=format_options("fast_minutes", "normal_minutes", "fastest_first"),
    shell:
        "{params.python} -m steps.select_rate_groups --data {input.data:q}"
        " --alignments {input.alignments:q} --durations {input.durations:q} {params.options}"
        " --log {log:q} --output {output.manifest:q}"


rule estimate_blind_rates:
    """Estimate each sampled utterance's syllable rates from its audio alone."""
    input:
        data=get_input("data", "prepare_data"),
        groups=get_input("groups", "select_rate_groups", "sample_by_rate"),
    output:
        rates="exp/blind_rates/{key}/rates.json",
        manifest="exp/blind_rates/{key}/manifest.json",
    log:
        "exp/log/blind_rates/{key}.log",
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(20),
    params:
        python=PYTHON,
        options=format_options("model"),
    shell:
        "{params.python} -m steps.estimate_blind_rates --data {input.data:q}"
        " --groups {input.groups:q} {params.options}"
        " --log {log:q} --output {output.manifest:q}"


rule accumulate_statistics:
    """Accumulate adaptation statistics of fast speech, normal speech and fast words."""
    input:
        data=get_input("data", "prepare_data"),
        alignments=get_input("alignments", "import_alignments", "align_transcripts"),
        durations=get_input("durations", "fit_durations"),
        groups=get_input("groups", "select_rate_groups"),
    output:
        fast="exp/evidence/{key}/fast.npz",
        normal="exp/evidence/{key}/normal.npz",
        fast_words="exp/evidence/{key}/fast_words.npz",
        manifest="exp/evidence/{key}/manifest.json",
    log:
        "exp/log/evidence/{key}.log",
    threads: ALL_CORES
    resources:
        mem_mb=scale_memory(1500),
        runtime=scale_runtime(120),
    params:
        python=PYTHON,
    shell:
        "{params.python} -m steps.accumulate_statistics --data {input.data:q}"
        " --alignments {input.alignments:q} --durations {input.durations:q}"
        " --groups {input.groups:q} --threads {threads}"
        " --log {log:q} --output {output.manifest:q}"


rule build_variant:
    """Apply one technique to PocketSphinx's models."""
    input:
        data=get_input("data", "prepare_data"),
        statistics=get_input("statistics", "accumulate_statistics"),
        baseline=get_input("baseline", "run_trial"),
    output:
        variant="exp/variant/{key}/variant.json",
        manifest="exp/variant/{key}/manifest.json",
    log:
        "exp/log/variant/{key}.log",
    resources:
        mem_mb=scale_memory(2000),
        runtime=scale_runtime(20),
    params:
        python=PYTHON,
        options=format_options("settings"),
    shell:
        "{params.python} -m steps.build_variant --data {input.data:q}"
        " --statistics {input.statistics:q} --baseline {input.baseline:q} {params.options}"
        " --log {log:q} --output {output.manifest:q}"


rule combine_variants:
    """Apply every technique that lowered errors on one rate group of the tuning corpus."""
    input:
        data=get_input("data", "prepare_data"),
        statistics=get_input("statistics", "accumulate_statistics"),
        baseline=get_input("baseline", "run_trial"),
        trials=get_input("trials", "run_trial"),
    output:
        variant="exp/combined_variant/{key}/variant.json",
        manifest="exp/combined_variant/{key}/manifest.json",
    log:
        "exp/log/combined_variant/{key}.log",
    resources:
        mem_mb=scale_memory(2000),
        runtime=scale_runtime(20),
    params:
        python=PYTHON,
        options=format_options("group"),
    shell:
        "{params.python} -m steps.combine_variants --data {input.data:q}"
        " --statistics {input.statistics:q} --baseline {input.baseline:q}"
        " --trials {input.trials:q} {params.options}"
        " --log {log:q} --output {output.manifest:q}"


rule run_trial:
    """Recognise the rate groups with one variant, and count its word errors."""
    input:
        data=get_input("data", "prepare_data"),
        groups=get_input("groups", "select_rate_groups"),
        variant=get_input("variant", "build_variant", "combine_variants"),
        rates=get_input("rates", "estimate_blind_rates"),
        adaptation_rates=get_input("adaptation_rates", "estimate_blind_rates"),
    output:
        text="exp/trial/{key}/text",
        errors="exp/trial/{key}/errors.json",
        manifest="exp/trial/{key}/manifest.json",
    log:
        "exp/log/trial/{key}.log",
    threads: ALL_CORES
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(480),
    params:
        python=PYTHON,
    shell:
        "{params.python} -m steps.run_trial --data {input.data:q} --groups {input.groups:q}"
        " --variant {input.variant:q} --rates {input.rates:q}"
        " --adaptation-rates {input.adaptation_rates:q} --threads {threads}"
        " --log {log:q} --output {output.manifest:q}"


rule write_fast_report:
    """Write each technique's word error rate on fast and on normal speech."""
    input:
        trials=get_input("trials", "run_trial"),
        test_rates=get_input("test_rates", "estimate_blind_rates"),
        tune_rates=get_input("tune_rates", "estimate_blind_rates"),
    output:
        markdown="exp/fast_report/{key}/results.md",
        page=report("exp/fast_report/{key}/results.html", category="Results", subcategory="{key}"),
        table=report("exp/fast_report/{key}/results.tsv", category="Results", subcategory="{key}"),
        manifest="exp/fast_report/{key}/manifest.json",
    log:
        "exp/log/fast_report/{key}.log",
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(20),
    params:
        python=PYTHON,
        options=format_options("corpus", "note", "test", "tune"),
    shell:
        "{params.python} -m steps.write_fast_report --trials {input.trials:q}"
        " --test-rates {input.test_rates:q} --tune-rates {input.tune_rates:q} {params.options}"
        " --log {log:q} --output {output.manifest:q}"


rule sample_by_rate:
    """Sample a corpus at random, or take its fastest and slowest speech by syllable rate."""
    input:
        data=get_input("data", "prepare_data"),
    output:
        groups="exp/rate_sample/{key}/groups.json",
        manifest="exp/rate_sample/{key}/manifest.json",
    log:
        "exp/log/rate_sample/{key}.log",
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(20),
    params:
        python=PYTHON,
        options=format_options("words", "extremes", "lexicon"),
    shell:
        "{params.python} -m steps.sample_by_rate --data {input.data:q} {params.options}"
        " --log {log:q} --output {output.manifest:q}"


rule decode_word_lattices:
    """Decode each sampled utterance to a word lattice with PocketSphinx."""
    input:
        data=get_input("data", "prepare_data"),
        groups=get_input("groups", "sample_by_rate"),
    output:
        manifest="exp/word_lattices/{key}/manifest.json",
    log:
        "exp/log/word_lattices/{key}.log",
    threads: ALL_CORES
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(480),
    params:
        python=PYTHON,
    shell:
        "{params.python} -m steps.decode_word_lattices --data {input.data:q}"
        " --groups {input.groups:q} --threads {threads}"
        " --log {log:q} --output {output.manifest:q}"


rule count_word_errors:
    """Rescore the lattices with each language weight and insertion penalty, and count errors."""
    input:
        groups=get_input("groups", "sample_by_rate"),
        lattices=get_input("lattices", "decode_word_lattices"),
    output:
        errors="exp/word_errors/{key}/errors.npy",
        groups="exp/word_errors/{key}/groups.json",
        manifest="exp/word_errors/{key}/manifest.json",
    log:
        "exp/log/word_errors/{key}.log",
    threads: ALL_CORES
    resources:
        mem_mb=scale_memory(1500),
        runtime=scale_runtime(60),
    params:
        python=PYTHON,
    shell:
        "{params.python} -m steps.count_word_errors --groups {input.groups:q}"
        " --lattices {input.lattices:q} --threads {threads}"
        " --log {log:q} --output {output.manifest:q}"


rule write_band_report:
    """Tune by band of blind rate, and compare with one setting for all rates."""
    input:
        tune_errors=get_input("tune_errors", "count_word_errors"),
        tune_rates=get_input("tune_rates", "estimate_blind_rates"),
        test_errors=get_input("test_errors", "count_word_errors"),
        test_rates=get_input("test_rates", "estimate_blind_rates"),
    output:
        markdown="exp/band_report/{key}/results.md",
        page=report("exp/band_report/{key}/results.html", category="Results", subcategory="{key}"),
        table=report("exp/band_report/{key}/results.tsv", category="Results", subcategory="{key}"),
        manifest="exp/band_report/{key}/manifest.json",
    log:
        "exp/log/band_report/{key}.log",
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(20),
    params:
        python=PYTHON,
        options=format_options("corpus", "note", "tune_corpus"),
    shell:
        "{params.python} -m steps.write_band_report --tune-errors {input.tune_errors:q}"
        " --tune-rates {input.tune_rates:q} --test-errors {input.test_errors:q}"
        " --test-rates {input.test_rates:q} {params.options}"
        " --log {log:q} --output {output.manifest:q}"
