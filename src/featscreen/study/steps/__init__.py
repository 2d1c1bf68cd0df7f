"""The entry points of the workflow's rules, one module for each rule."""
