"""The number and median size of the reported sets, which need no known true features."""

from collections.abc import Iterator
from statistics import median

from featscreen.data.sample import Sample
from featscreen.evaluation.selection import Measurement, Selection


def measure(sample: Sample, selection: Selection, model: str, seed: int) -> Iterator[Measurement]:
    if (sets := selection.reported_sets) is not None:
        yield Measurement("set_count", len(sets))
    if sets:
        yield Measurement("set_size", median(map(len, sets)))
