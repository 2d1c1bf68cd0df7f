"""File format readers. Each returns a `Table`."""
