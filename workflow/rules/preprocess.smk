rule preprocess:
    """Convert a downloaded file to .npz. Transforms fitted on training rows run in each replicate."""
    input:
        ancient(rules.download.output[0]),
    output:
        paths.get_prepared_directory(CONFIG) / "{source}-{version}.npz",
    log:
        LOGS / "preprocess" / "{source}-{version}.log",
    localrule: True
    conda:
        "../../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=500,
    params:
        checksum=lambda wildcards: CONFIG.get_source(wildcards.source).checksum,
        raw_path=lambda wildcards: paths.get_raw_path(CONFIG, wildcards.source),
    shell:
        "python -m featscreen.study.steps preprocess {wildcards.source} {params.checksum}"
        " {params.raw_path:q} {output:q} > {log:q} 2>&1"
