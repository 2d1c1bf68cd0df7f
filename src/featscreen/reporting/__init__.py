"""Report generation: estimates, verdicts, tables, figures and HTML pages from a results table."""
