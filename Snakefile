# The study: download, preprocess, score, evaluate, report. See docs/study.md.

from snakemake.utils import min_version

from featscreen.study.paths import PROJECT_ROOT

min_version("9.27")


configfile: PROJECT_ROOT / "config.yaml"


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/download.smk"
include: "workflow/rules/preprocess.smk"
include: "workflow/rules/score.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.report.output.page,
        # Without this input, the committed report would count as an up-to-date output.
        rules.collect.output,
        # Also listed here, so that these jobs do not wait for the download checkpoints.
        STUDY.download_records.values(),
        list_download_independent_metrics,
