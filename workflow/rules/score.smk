rule score:
    """Fit one method on a block of replicates."""
    input:
        # Not ancient(): Snakemake skips an outdated job whose ancient input is outdated too.
        lambda wildcards: get_scoring_task(wildcards).datasets,
    output:
        RESULTS / "scores" / "{task}.parquet",
    log:
        LOGS / "score" / "{task}.log",
    group:
        lambda wildcards: STUDY.get_group(get_scoring_task(wildcards))
    conda:
        lambda wildcards: str(get_scoring_task(wildcards).environment)
    threads: 1
    resources:
        mem_mb=make_memory_resource(get_scoring_task),
        runtime=estimate_scoring_minutes,
    params:
        job=lambda wildcards: get_scoring_task(wildcards).scoring.model_dump_json(),
        prepared_directory=lambda wildcards: paths.get_prepared_directory(CONFIG),
    shell:
        "python -m featscreen.study.steps score {params.job:q} {params.prepared_directory:q}"
        " {output:q} > {log:q} 2>&1"


if CONFIG.gpu:

    use rule score as score_on_gpu with:
        wildcard_constraints:
            task=STUDY.build_gpu_task_pattern(),
        resources:
            **STUDY.get_gpu_resources(),
            mem_mb=make_memory_resource(get_scoring_task),
            runtime=estimate_scoring_minutes,

    ruleorder: score_on_gpu > score
