"""The base class of CAE, FsNet, TSFS and LassoNet."""

import math
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field, PositiveInt

from featscreen.nn.layers import create_generator
from featscreen.nn.task import TrainingTask
from featscreen.selectors.base import Problem, Selector
from featscreen.selectors.device import Device
from featscreen.selectors.response import ANY_RESPONSE, ResponseKind
from featscreen.stats.columns import standardize
from featscreen.stats.row_space import RowSpace

DropoutRate = Annotated[float, Field(ge=0, lt=1)]


class SingleNetworkSelector(Selector):
    """A selector whose scores are derived from the weights of one trained network.

    Parameters
    ----------
    epochs : number of training epochs. None gives about the method's default number of steps.
    batch_size : maximum number of rows in a batch.
    device : the torch device.
    """

    epochs: PositiveInt | None = None
    batch_size: PositiveInt = 256
    device: Device = "cpu"

    responses = ANY_RESPONSE
    based_on = ("neural network",)
    # The default number of training steps, used when `epochs` is None.
    default_step_count: ClassVar[int]

    def _build_task(self, problem: Problem, component_count: int = 0) -> TrainingTask:
        """Return the training task for `problem`.

        Without a response, the targets are the scores of the first `component_count` principal
        components of X, scaled to a total variance of 1.
        """
        targets = problem.y.matrix
        if component_count and problem.y.kind is ResponseKind.NONE:
            component_scores = RowSpace(problem.X).compute_coordinates()[:, :component_count]
            targets = component_scores / np.sqrt(component_scores.var(axis=0).sum())
        return TrainingTask.create_from_arrays(
            standardize(problem.X, np.float32),
            targets,
            is_classification=problem.y.n_classes > 0,
            generator=create_generator(problem.draw_seed(), self.device),
            max_batch_size=self.batch_size,
            count_epochs=lambda batch_count: (
                self.epochs or math.ceil(self.default_step_count / batch_count)
            ),
        )
