"""LassoNet, of Lemhadri, Ruan, Abraham and Tibshirani (2021)."""

from itertools import count
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt

from featscreen._utils.progress import track_progress
from featscreen.nn.models.skip_network import SkipNetwork
from featscreen.nn.optimizers import OptimizerFactory, configure_adam, configure_heavy_ball
from featscreen.selectors.base import Evidence, Problem
from featscreen.selectors.families.single_network import SingleNetworkSelector

DENSE_EPOCH_MULTIPLIER = 5
DENSE_LEARNING_RATE = 0.003
MOMENTUM = 0.9
INITIAL_PENALTY = 0.01
# The penalty is not increased after a stage that prunes more than this fraction of the features.
MAX_PRUNED_FRACTION = 0.1


class LassoNet(SingleNetworkSelector):
    """Ranks columns by the penalty at which they leave a network with a linear skip layer.

    `epochs` is the number of epochs in each stage of the regularization path.

    Parameters
    ----------
    hidden : size of the hidden layer.
    hierarchy : M in the constraint max|hidden weights| <= M * ||skip weights|| of each feature.
        With M = 0 the model is the lasso.
    path_multiplier : ratio of consecutive penalties on the path.
    components : number of principal components of X to reconstruct when y is None.
    """

    hidden: PositiveInt = 32
    hierarchy: NonNegativeFloat = 10.0
    path_multiplier: Annotated[float, Field(gt=1)] = 1.25
    components: PositiveInt = 16
    batch_size: PositiveInt = 1024

    default_step_count = 30

    def _score(self, problem: Problem) -> Evidence:
        task = self._build_task(problem, self.components)
        network = SkipNetwork(task, self.hidden, self.hierarchy)

        def train_stage(
            optimizer: OptimizerFactory, shrinkage: float, epoch_multiplier: float = 1
        ) -> None:
            task.train_network(
                network,
                optimizer,
                epoch_multiplier=epoch_multiplier,
                after_step=lambda: network.apply_proximal_step(shrinkage),
            )

        train_stage(configure_adam(DENSE_LEARNING_RATE), 0.0, DENSE_EPOCH_MULTIPLIER)
        loss_curvature = 0.5 if task.is_classification else 2.0
        penalty = INITIAL_PENALTY * (1 + self.hierarchy)
        active = np.arange(len(problem.columns))
        exit_penalties, stage_counts, last_norms = np.zeros((3, len(active)))
        for _ in track_progress(count(), "Raising the penalty", "stages"):
            exit_penalties[active], last_norms[active] = penalty, network.compute_skip_norms()
            stage_counts[active] += 1
            learning_rate = 1 / (loss_curvature * network.estimate_squared_jacobian_norm())
            train_stage(configure_heavy_ball(learning_rate, MOMENTUM), learning_rate * penalty)
            is_nonzero = network.compute_skip_norms() > 0
            network.prune_columns(is_nonzero)
            active = active[is_nonzero]
            if is_nonzero.mean() >= 1 - MAX_PRUNED_FRACTION:
                penalty *= self.path_multiplier
            if not len(active):
                break
        return Evidence(exit_penalties, tiebreaks=(stage_counts, last_norms))
