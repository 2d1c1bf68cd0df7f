"""DeepVIB: drop-column importance under a variational information bottleneck."""

import math
from collections.abc import Sequence
from itertools import pairwise, product
from typing import Annotated

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from featscreen._utils.progress import track_progress
from featscreen.nn.layers import create_generator, get_block_multiplier
from featscreen.nn.models.bottleneck import BottleneckStack, LatentPrior, PenaltyWeights
from featscreen.nn.optimizers import configure_adam
from featscreen.nn.task import TrainingTask
from featscreen.selectors.base import Evidence, Problem, Selector
from featscreen.selectors.device import Device
from featscreen.selectors.settings import Fraction
from featscreen.stats.columns import standardize

MAX_COLUMNS = 2_500
# The exponential posterior is noisier, so it needs larger weights and hence weaker penalties.
DEFAULT_SPARSITY = {"gaussian": 0.3, "exponential": 0.15}
DEFAULT_RIDGE = {"gaussian": 0.15, "exponential": 0.05}
# It also converges more slowly.
DEFAULT_EPOCHS = {"gaussian": 300, "exponential": 1200}
DEFAULT_MAX_STEPS = {"gaussian": 1000, "exponential": 1200}


class DeepVIB(Selector):
    """Scores a column by the rise in a variational bottleneck's loss when retrained without it.

    One network is trained on all columns, and one without each column, as a batched stack. The
    time is quadratic in the number of columns, so at most 2,500 are accepted.

    Parameters
    ----------
    prior : distribution of the latent code, "gaussian" or "exponential".
    beta : weight of the KL term relative to the prediction loss. A continuous y is standardized.
    hidden_sizes : sizes of the encoder's SiLU layers.
    latent_size : dimension of the latent code.
    sparsity : the group lasso penalty on the first layer has weight `sparsity` / sqrt(n).
    ridge : the L2 penalty on the other encoder layers has weight `ridge` / sqrt(n). The compared
        losses include both penalties; set both to 0 for the paper's objective. None selects the
        default for `prior`.
    learning_rate : Adam's initial learning rate, which decays linearly to zero.
    epochs : number of training epochs. None selects the default for `prior`.
    batch_size : maximum number of rows in a batch.
    max_steps : training ends with the epoch that reaches this many steps. None selects the default
        for `prior`.
    reserved : final fraction of the steps, over which the loss is averaged.
    n_estimators : number of random initializations to average.
    block_cells : approximate number of weights and activations in memory at once; a GPU holds
        64 times as many. It affects the scores only through rounding.
    device : the torch device.
    """

    prior: LatentPrior = "gaussian"
    beta: PositiveFloat = 0.03
    hidden_sizes: Annotated[Sequence[PositiveInt], Field(min_length=1)] = (32,)
    latent_size: PositiveInt = 4
    sparsity: NonNegativeFloat | None = None
    ridge: NonNegativeFloat | None = None
    learning_rate: PositiveFloat = 0.02
    epochs: PositiveInt | None = None
    batch_size: PositiveInt = 512
    max_steps: PositiveInt | None = None
    reserved: Fraction = 0.2
    n_estimators: PositiveInt = 1
    block_cells: PositiveInt = 2**20
    device: Device = "cpu"

    based_on = ("information bottleneck", "neural network")

    def _score(self, problem: Problem) -> Evidence:
        row_count, column_count = problem.X.shape
        if column_count > MAX_COLUMNS:
            raise ValueError(
                f"DeepVIB trains one network per column and accepts at most {MAX_COLUMNS:,} "
                f"columns, but X has {column_count:,}. Screen them first, for example with DCSIS."
            )
        epochs = self.epochs or DEFAULT_EPOCHS[self.prior]
        max_steps = self.max_steps or DEFAULT_MAX_STEPS[self.prior]
        task = TrainingTask.create_from_arrays(
            standardize(problem.X, np.float32),
            problem.y.matrix,
            is_classification=problem.y.n_classes > 0,
            generator=create_generator(0, self.device),
            max_batch_size=self.batch_size,
            count_epochs=lambda batch_count: min(epochs, math.ceil(max_steps / batch_count)),
        )
        layer_sizes = (column_count, *self.hidden_sizes, self.latent_size, task.output_size)
        floats_per_network = min(row_count, self.batch_size) * sum(layer_sizes[1:]) + sum(
            map(math.prod, pairwise(layer_sizes))
        )
        block_cells = self.block_cells * get_block_multiplier(task.X.device)
        block_count = math.ceil((column_count + 1) / max(1, block_cells // floats_per_network))
        blocks = np.array_split(np.arange(-1, column_count), block_count)
        losses = np.zeros(column_count + 1)
        _raise_malloc_trim_threshold()
        runs = list(product([problem.draw_seed() for _ in range(self.n_estimators)], blocks))
        for seed, dropped_inputs in track_progress(runs, "Dropping columns", "blocks"):
            task.generator.manual_seed(seed)
            losses[dropped_inputs + 1] += self._compute_final_losses(task, dropped_inputs.tolist())
        return Evidence((losses[1:] - losses[0]) / self.n_estimators)

    def _compute_final_losses(self, task: TrainingTask, dropped_inputs: list[int]) -> np.ndarray:
        """Train one block of networks, and return their mean losses over the `reserved` steps."""
        sparsity = DEFAULT_SPARSITY[self.prior] if self.sparsity is None else self.sparsity
        # Without the ridge penalty, later layers could rescale to cancel the group lasso.
        ridge = DEFAULT_RIDGE[self.prior] if self.ridge is None else self.ridge
        sqrt_row_count = math.sqrt(len(task.X))
        penalties = PenaltyWeights(self.beta, sparsity / sqrt_row_count, ridge / sqrt_row_count)
        stack = BottleneckStack(
            task, dropped_inputs, (*self.hidden_sizes, self.latent_size), self.prior, penalties
        )
        burn_in_steps = task.step_count - math.ceil(self.reserved * task.step_count)
        stack.recording_start = burn_in_steps / max(task.step_count - 1, 1)
        task.train_network(
            stack,
            configure_adam(self.learning_rate, decay_steps=task.step_count),
            after_step=stack.zero_dropped_weights,
        )
        return torch.stack(stack.objectives).double().mean(0).cpu().numpy()


def _raise_malloc_trim_threshold() -> None:
    """Keep glibc from returning each step's memory to the OS, which can take 40% of the time.

    Freeing a block of up to 32 MiB raises M_TRIM_THRESHOLD to twice its size; see mallopt(3).
    """
    np.empty(30 * 2**20, np.uint8)
