"""Report tables: the data model, one builder per table kind, and the output formats."""
