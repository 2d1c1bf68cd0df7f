# snakemake --profile profiles/slurm, or featscreen study --profile slurm.
# The rules request memory and run time from each job's estimated cost, times the attempt number.
executor: slurm
jobs: 200
retries: 2
latency-wait: 60
# Downloads and preprocessing run on the login node, which has network access.
local-cores: 2
# Sixteen short tasks are submitted as one job, on two cores.
group-components:
  small: 16
cores: 2
# Set a partition or an account here to override the cluster's defaults.
# default-resources:
#   slurm_partition: compute
#   slurm_account: my-lab
