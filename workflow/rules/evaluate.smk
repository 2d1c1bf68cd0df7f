rule evaluate:
    """Evaluate one scores file at every k and with every downstream model."""
    input:
        scores=lambda wildcards: get_evaluation_task(wildcards).scores or [],
        datasets=lambda wildcards: get_evaluation_task(wildcards).datasets,
    output:
        RESULTS / "metrics" / "{task}.parquet",
    log:
        LOGS / "evaluate" / "{task}.log",
    group:
        lambda wildcards: STUDY.get_group(get_evaluation_task(wildcards))
    conda:
        "../../envs/numeric.yaml"
    threads: 1
    resources:
        mem_mb=make_memory_resource(get_evaluation_task),
        runtime=estimate_evaluation_minutes,
    params:
        job=lambda wildcards: get_evaluation_task(wildcards).evaluation.model_dump_json(),
        prepared_directory=lambda wildcards: paths.get_prepared_directory(CONFIG),
    shell:
        "python -m featscreen.study.steps evaluate {params.job:q} {params.prepared_directory:q}"
        " {output:q} {input.scores:q} > {log:q} 2>&1"


rule collect:
    """Concatenate all metrics files into the results table."""
    input:
        metrics=wait_for_downloads(STUDY.list_metrics),
        datasets=wait_for_downloads(STUDY.list_datasets),
        records=STUDY.download_records.values(),
        studies=STUDY.list_study_files("study.yaml"),
    output:
        RESULTS / f"{CONFIG.scale}.parquet",
    log:
        LOGS / f"collect-{CONFIG.scale}.log",
    conda:
        "../../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: attempt * 2000,
        runtime=lambda wildcards, attempt: attempt * 15,
    params:
        config=lambda wildcards: CONFIG.model_dump_json(),
        code=summarize_code("featscreen.study.steps.collect").digest,
    shell:
        "python -m featscreen.study.steps collect {params.config:q} {output:q} {input.metrics:q}"
        " > {log:q} 2>&1"
