"""Test error of a network that reconstructs all features from the top k."""

from collections.abc import Iterator

from featscreen.data.sample import Sample
from featscreen.evaluation.downstream import reconstruction_error
from featscreen.evaluation.selection import Measurement, Selection


def measure(sample: Sample, selection: Selection, model: str, seed: int) -> Iterator[Measurement]:
    error = reconstruction_error(sample, selection.top_indices, seed)
    yield Measurement("reconstruction", error, selection.k)
