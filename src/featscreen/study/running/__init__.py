"""The parts of a job: sample generation, fitting, timing, provenance and the fork server."""
