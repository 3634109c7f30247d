rule download_corpus:
    """Download a corpus archive, check its MD5 and extract it."""
    output:
        manifest="exp/download/{key}/manifest.json",
    log:
        "exp/log/download/{key}.log",
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(360),
    params:
        python=PYTHON,
        options=format_options("url", "md5"),
    shell:
        "{params.python} -m steps.download_corpus {params.options}"
        " --log {log:q} --output {output.manifest:q}"


# A corpus on disk gets two data directories. The one named NAME-audio has no annotations, so that
# features and lattices stay valid when a transcript changes.
rule prepare_data:
    """Read a corpus with its reader in local/, and write a validated Kaldi data directory."""
    input:
        download=get_input("download", "download_corpus"),
    output:
        audio="exp/prepare/{key}/wav.scp",
        text="exp/prepare/{key}/text",
        speakers="exp/prepare/{key}/utt2spk",
        durations="exp/prepare/{key}/utt2dur",
        skipped="exp/prepare/{key}/skipped",
        manifest="exp/prepare/{key}/manifest.json",
    log:
        "exp/log/prepare/{key}.log",
    threads: ALL_CORES
    resources:
        mem_mb=scale_memory(500),
        runtime=scale_runtime(60),
    params:
        python=PYTHON,
        options=format_options("format", "options", "corpus", "part", "digest"),
    shell:
        "{params.python} -m steps.prepare_data --download {input.download:q} {params.options}"
        " --threads {threads} --log {log:q} --output {output.manifest:q}"
