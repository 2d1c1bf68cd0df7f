"""Recovery of a known true feature set: by the ranking, by single features, and by sets."""

from collections.abc import Iterator, Sequence

import numpy as np

from featscreen.data.sample import Sample
from featscreen.evaluation.measures import sets
from featscreen.evaluation.selection import Measurement, Selection


def measure(sample: Sample, selection: Selection, model: str, seed: int) -> Iterator[Measurement]:
    truth = sample.truth
    if len(truth):
        yield from _measure_ranking(truth, selection)
    if (passed := selection.passed) is not None:
        true_positive_count = int(np.isin(passed, truth).sum())
        if len(truth):
            yield Measurement("tpr", true_positive_count / len(truth))
        yield Measurement("fdp", (len(passed) - true_positive_count) / max(len(passed), 1))
        yield Measurement("n_passed", len(passed))
    if (reported_sets := selection.reported_sets) is not None:
        yield from _measure_sets(set(truth.tolist()), reported_sets)
        yield from sets.measure(sample, selection, model, seed)


def _measure_sets(truth: set[int], reported_sets: Sequence[Sequence[int]]) -> Iterator[Measurement]:
    """Score sets, of which those that contain no true feature are false discoveries.

    `set_power` is Spector and Janson's resolution-adjusted power: a true set counts 1 / size.
    """
    true_sets = [members for members in reported_sets if truth.intersection(members)]
    false_count = len(reported_sets) - len(true_sets)
    yield Measurement("set_fdp", false_count / max(len(reported_sets), 1))
    if truth:
        yield Measurement("set_power", sum(1 / len(members) for members in true_sets) / len(truth))
        yield Measurement("set_recall", len(truth & set().union(*true_sets)) / len(truth))


def _measure_ranking(truth: np.ndarray, selection: Selection) -> Iterator[Measurement]:
    k, candidate_count = selection.k, len(selection.order)
    true_positive_count = int(np.isin(selection.top_indices, truth).sum())
    yield Measurement("recall", true_positive_count / len(truth), k)
    yield Measurement("chance", k / candidate_count, k)
    yield Measurement("tp", true_positive_count, k)
    yield Measurement("fp", k - true_positive_count, k)

    null_indices = np.setdiff1d(selection.order, truth)
    yield Measurement("gap", selection.scores[truth].min() - selection.scores[null_indices].max())
    # Ranking consistency is computed from the variation of these relative ranks over replicates.
    for number, rank in enumerate(selection.get_ranks(truth), 1):
        yield Measurement("true_rank_share", rank / candidate_count, item=str(number))
