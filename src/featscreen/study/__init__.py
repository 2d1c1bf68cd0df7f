"""Plan a study's jobs from its study files, run them, and collect one results table."""
