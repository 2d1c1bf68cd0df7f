"""Load a user's data file as a feature matrix, a target and train/test splits."""
