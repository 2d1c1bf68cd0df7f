checkpoint download:
    """Download a data set. A failure is recorded, and the next run retries it."""
    output:
        paths.get_download_record_path(CONFIG, "{source}"),
    log:
        LOGS / "download" / "{source}.log",
    localrule: True
    conda:
        "../../envs/download.yaml"
    threads: 1
    resources:
        mem_mb=300,
    params:
        attempt=lambda wildcards: STUDY.download_attempts[wildcards.source],
        config=lambda wildcards: serialize_download_config(CONFIG, wildcards.source),
    shell:
        "python -m featscreen.study.steps download {wildcards.source} {params.attempt}"
        " {params.config:q} 2>&1 | tee {log:q} >&2"
