"""Teacher-student feature selection, of Mirzaei, Pourahmadi, Soltani and Sheikhzadeh (2019)."""

import math
from dataclasses import replace
from typing import Literal

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor

from featscreen.nn.losses import to_tensor
from featscreen.nn.models.teacher_student import Student, Teacher
from featscreen.nn.optimizers import combine_optimizers, configure_adam
from featscreen.nn.task import TrainingTask
from featscreen.selectors.base import Evidence, Problem
from featscreen.selectors.families.single_network import SingleNetworkSelector
from featscreen.selectors.response import ResponseKind
from featscreen.stats.row_space import RowSpace

TEACHER_EPOCH_MULTIPLIER = 0.5
TEACHER_HEAD_LEARNING_RATE = 0.03


class TSFS(SingleNetworkSelector):
    """Ranks columns by their weights in a sparse student network fitted to a teacher's code.

    With a response, the teacher is a network that predicts it through a low-dimensional bottleneck.

    Parameters
    ----------
    code_size : dimension of the teacher's code.
    embedding : the teacher when y is None: "mds" (classical multidimensional scaling) or "tsne".
    penalty : weight of the group lasso penalty on the student's first layer.
    learning_rate : Adam's learning rate. For the student, it decays linearly to zero.
    """

    code_size: PositiveInt = 2
    embedding: Literal["mds", "tsne"] = "mds"
    penalty: PositiveFloat = 0.01
    learning_rate: PositiveFloat = 0.003

    default_step_count = 800

    @torch.inference_mode()
    def _score(self, problem: Problem) -> Evidence:
        task = self._build_task(problem, self.code_size)
        if problem.y.kind is not ResponseKind.NONE:
            codes = self._compute_bottleneck_codes(task, problem)
        elif self.embedding == "tsne":
            codes = self._compute_tsne_codes(task, problem.draw_seed())
        else:
            # Classical MDS of Euclidean distances equals the principal component scores.
            codes = task.targets
        codes = codes - codes.min()
        codes /= codes.max().clamp(min=1e-12)
        student_task = replace(task, targets=codes, is_classification=False)
        student = Student(student_task, self.penalty, self.learning_rate)
        student.fit()
        scores = student.input_weight.cpu().double().square().sum(1).numpy()
        return Evidence(scores, tiebreaks=(student.compute_gradient_norms().cpu().numpy(),))

    def _compute_bottleneck_codes(self, task: TrainingTask, problem: Problem) -> Tensor:
        """Train a `Teacher` on the response, and return its code for every row."""
        row_count, column_count = task.X.shape
        if column_count > row_count:
            # Train on principal component scores, which are fewer. The scaling here and below
            # matches the initial outputs and the step sizes of training on X.
            coordinates = RowSpace(problem.X).compute_coordinates() * math.sqrt(
                column_count / row_count
            )
            task = replace(task, X=to_tensor(coordinates, self.device))
        teacher = Teacher(task, self.code_size)
        teacher.encoder.weights[0] *= min(1, row_count / column_count)
        optimizer = combine_optimizers(
            configure_adam(TEACHER_HEAD_LEARNING_RATE), configure_adam(self.learning_rate)
        )
        task.train_network(teacher, optimizer, epoch_multiplier=TEACHER_EPOCH_MULTIPLIER)
        return teacher.encode_rows(slice(None))

    def _compute_tsne_codes(self, task: TrainingTask, seed: int) -> Tensor:
        from sklearn.manifold import TSNE  # Slow to import, and rarely used.

        tsne = TSNE(
            self.code_size,
            perplexity=min(30, (len(task.X) - 1) / 3),
            init="random",
            method="barnes_hut" if self.code_size <= 3 else "exact",
            random_state=seed,
        )
        return to_tensor(tsne.fit_transform(task.X.cpu().numpy()), self.device)
