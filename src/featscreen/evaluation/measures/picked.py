"""Names and ranks of the top k features, from which the report computes selection stability."""

from collections.abc import Iterator

from featscreen.data.sample import Sample
from featscreen.evaluation.selection import Measurement, Selection


def measure(sample: Sample, selection: Selection, model: str, seed: int) -> Iterator[Measurement]:
    for rank, column in enumerate(selection.top_indices, 1):
        yield Measurement("picked", rank, selection.k, sample.names[column])
