"""The rank and score of every feature, by feature name."""

from collections.abc import Iterator

from featscreen.data.sample import Sample
from featscreen.evaluation.selection import Measurement, Selection


def measure(sample: Sample, selection: Selection, model: str, seed: int) -> Iterator[Measurement]:
    for rank, column in enumerate(selection.order, 1):
        yield Measurement("rank", rank, item=sample.names[column])
        yield Measurement("score", selection.scores[column], item=sample.names[column])
    for column in sample.given:
        yield Measurement("given", 1, item=sample.names[column])
    yield Measurement("n_kept", selection.k, selection.k)
    if selection.passed is not None:
        for column in selection.passed:
            yield Measurement("passed", 1, item=sample.names[column])
