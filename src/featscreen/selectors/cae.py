"""The concrete autoencoder of Abid, Balin and Zou (2019)."""

import torch
from pydantic import PositiveFloat, PositiveInt

from featscreen.nn.models.concrete_autoencoder import ConcreteAutoencoder
from featscreen.nn.models.unique_argmax import compute_concrete_scores
from featscreen.nn.optimizers import combine_optimizers, configure_adam
from featscreen.selectors.base import Evidence, Problem
from featscreen.selectors.families.single_network import DropoutRate, SingleNetworkSelector


class CAE(SingleNetworkSelector):
    """Concrete autoencoder: learns k columns that predict y, or that reconstruct X.

    Each of k nodes is a Gumbel-softmax mixture of the columns, annealed to a single column.

    Parameters
    ----------
    hidden : sizes of the decoder's hidden layers. An empty tuple gives a linear decoder.
    dropout : dropout rate of the hidden units.
    temperatures : initial and final temperature of the concrete layer.
    selection_rate : Adam's learning rate for the selection logits.
    learning_rate : Adam's learning rate for the decoder.
    components : number of principal components of X to reconstruct when y is None.
    """

    hidden: tuple[PositiveInt, ...] = (32,)
    dropout: DropoutRate = 0.1
    temperatures: tuple[PositiveFloat, PositiveFloat] = (10.0, 0.1)
    selection_rate: PositiveFloat = 0.3
    learning_rate: PositiveFloat = 0.01
    components: PositiveInt = 32

    refits_per_k = True
    default_step_count = 800

    @torch.inference_mode()
    def _score(self, problem: Problem) -> Evidence:
        task = self._build_task(problem, self.components)
        layer_sizes = (problem.k, *self.hidden)
        network = ConcreteAutoencoder(task, layer_sizes, self.temperatures, self.dropout)
        task.train_network(
            network,
            combine_optimizers(
                configure_adam(self.selection_rate), configure_adam(self.learning_rate)
            ),
        )
        return Evidence(compute_concrete_scores(network.logits, problem.rng))
