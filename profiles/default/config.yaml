# Snakemake reads this on every run, together with any other profile.
rerun-incomplete: true
keep-going: true
show-failed-logs: true
# The default scheduler solves an integer program before every short job.
scheduler: greedy
# Snakemake's default rate (100/1s) over a longer period. Each finished job adds a timer that wakes
# the scheduler once a period, which at 1s takes a fifth of a core after 600 jobs.
max-jobs-per-timespan: 3000/30s
