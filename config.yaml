# Override any key for one run: snakemake --cores 8 --config scale=smoke studies=deepvib

# smoke, quick, standard or paper.
scale: quick
# Names of folders in workflow/studies, or paths to folders with a study.yaml of your own.
studies: [deepfs, deepvib, dcfs]
# Run only these methods. null runs them all.
methods: null
# Replicates for every cell: 2, 10, 20, 50, 100, 200, 300, 400 or 500. null follows the scale.
replicates: null
seed: 20270102

# Use only files that are already in data_dir or in the FEATSCREEN_DATA mirror.
offline: false
# Another address or checksum for a data set, such as {fred_md: {url: "https://..."}}.
sources: {}
# Train the neural methods on a CUDA device.
gpu: false
# On SLURM, the partition for those jobs.
gpu_partition: null

data_dir: data
results_dir: results
reports_dir: reports
