"""Test accuracy of a classifier on the top k features."""

from collections.abc import Iterator

from featscreen.data.sample import Sample
from featscreen.evaluation.downstream import accuracy
from featscreen.evaluation.selection import Measurement, Selection


def measure(sample: Sample, selection: Selection, model: str, seed: int) -> Iterator[Measurement]:
    yield Measurement("accuracy", accuracy(sample, selection.top_indices, model, seed), selection.k)
