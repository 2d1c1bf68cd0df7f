"""The reports of `featscreen select` and `featscreen compare`."""
