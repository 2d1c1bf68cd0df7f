rule report:
    """Render the tables and figures, test the claims, and write the report page."""
    input:
        results=rules.collect.output[0],
        studies=STUDY.list_study_files(),
        templates=sorted((PACKAGE_DIRECTORY / "reporting" / "templates").glob("*.*")),
    output:
        page=REPORT / "index.html",
        claims=report(REPORT / "claims.csv", category="Verdicts"),
        results=REPORT / "results.parquet",
        tables=report(directory(REPORT / "tables"), patterns=["{name}.csv"], category="Tables"),
        figures=report(directory(REPORT / "figures"), patterns=["{name}.png"], category="Figures"),
    log:
        LOGS / f"report-{CONFIG.scale}.log",
    conda:
        "../../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: attempt * 2000,
        runtime=lambda wildcards, attempt: attempt * 15,
    params:
        output_directory=subpath(output.page, parent=True),
        studies=list(STUDY.plan.directories.values()),
        code=lambda wildcards: summarize_code("featscreen.reporting.render").digest,
    shell:
        "cp {input.results:q} {output.results:q} &&"
        " python -m featscreen.reporting.render {output.results:q} {params.output_directory:q}"
        " {params.studies:q} > {log:q} 2>&1"
