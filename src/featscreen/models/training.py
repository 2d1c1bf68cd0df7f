"""Fit a model to a user's data, and cross-validate the whole procedure."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from featscreen._utils.progress import track_progress
from featscreen.data.tabular.encoding import build_encoding
from featscreen.data.tabular.prepared import PreparedData
from featscreen.data.tabular.request import InputError
from featscreen.models.estimators import SieveClassifier, SieveModel, SieveRegressor, SieveSurvival
from featscreen.models.model_file import ModelFile
from featscreen.models.predictor import compute_probabilities
from featscreen.models.tuning import list_folds
from featscreen.selectors.response import Response, ResponseKind
from featscreen.stats.concordance import compute_concordance

# The probability that the log loss assigns to a class which the training rows lack.
MIN_PROBABILITY = 1e-6
_ESTIMATORS = {
    "classes": SieveClassifier,
    "continuous": SieveRegressor,
    "survival": SieveSurvival,
}

# Each metric of one fold is a number, or has one number for each class, with NaN if undefined.
Metrics = dict[str, float | np.ndarray]


@dataclass(frozen=True)
class Trainer:
    """Fits models of `k` features to `data`, whose encoded target is `response`."""

    data: PreparedData
    response: Response
    k: int | None
    seed: int

    def build_model_file(self) -> ModelFile:
        """Fit on all rows."""
        model = self._fit_model(self.data.X, slice(None))
        return ModelFile.model_validate(
            {
                "target": self.data.target,
                "response": self._response_type,
                "classes": self._list_class_labels(),
                "encoding": build_encoding(self.data, model.input_indices_),
                "predictor": model.predictor_,
            }
        )

    def cross_validate(self, groups: np.ndarray | None) -> pd.DataFrame:
        """Return each metric's mean over the folds, its standard error, and the baseline's mean.

        The baseline has the covariates alone. Each fold repeats the preparation and the selection.
        No fold divides one of `groups`. The folds' models get only the declared `data.groups`,
        since inferred ones depend on the test rows.
        """
        data, model_metrics, baseline_metrics = self.data, [], []
        try:
            folds = list_folds(self.response, groups, data.times, self.seed, data.horizon)
        except ValueError as error:
            raise InputError(f"The rows cannot be cross-validated: {error} See --no-cv.") from None
        for training_rows, test_rows in track_progress(folds, "Evaluating", "folds"):
            X = data.build_fold_matrix(training_rows)
            try:
                model = self._fit_model(X, training_rows)
            except InputError as error:
                raise InputError(f"A cross-validation fold failed: {error} See --no-cv.") from None
            inputs = X[np.ix_(test_rows, model.input_indices_)].astype(np.float64)
            values, baselines = (
                self._compute_metrics(model, predictor.compute_outputs(inputs), test_rows)
                for predictor in (model.predictor_, model.baseline_predictor_)
            )
            model_metrics.append(values)
            baseline_metrics.append(baselines)
        table, baseline_table = map(_average_classes, (model_metrics, baseline_metrics))
        return pd.DataFrame(
            {
                "value": table.mean(),
                "standard_error": table.sem(),
                "baseline": baseline_table.mean(),
            }
        ).reset_index(names="metric")

    @property
    def _response_type(self) -> str:
        if self.response.kind is ResponseKind.SURVIVAL:
            return "survival"
        return "classes" if self.response.n_classes else "continuous"

    @property
    def _target(self) -> np.ndarray:
        assert self.data.y is not None
        if self._response_type == "continuous":
            return self.data.y.astype(np.float64)
        return self.response.values if self.response.n_classes else self.data.y

    def _list_class_labels(self) -> tuple[str, ...]:
        """Return the classes. A numbered class keeps its leading zeros, and loses a final ".0"."""
        labels, text = self.response.labels, self.data.target_text
        if not labels or np.asarray(self.data.y).dtype == object or text is None:
            return labels
        first_rows = np.unique(self.response.values, return_index=True)[1]
        numbers = [label.removesuffix(".0") for label in labels]
        return tuple(
            cell if cell.lstrip("0") == number.lstrip("0") else number
            for number, cell in zip(numbers, text[first_rows], strict=True)
        )

    def _fit_model(self, X: np.ndarray, rows: np.ndarray | slice) -> SieveModel:
        model = _ESTIMATORS[self._response_type](
            k=self.k,
            given=self.data.covariate_indices.tolist(),
            time_ordered=self.data.times is not None,
            random_state=self.seed,
        )
        groups = None if self.data.groups is None else self.data.groups[rows]
        try:
            return model.fit(X[rows], self._target[rows], groups)
        except ValueError as error:
            raise InputError(str(error)) from error

    def _compute_metrics(self, model: SieveModel, outputs: np.ndarray, rows: np.ndarray) -> Metrics:
        actual = self._target[rows]
        if isinstance(model, SieveSurvival):
            return {
                "concordance": compute_concordance(actual["time"], actual["event"], outputs[:, 0])
            }
        if not isinstance(model, SieveClassifier):
            errors = actual - outputs[:, 0]
            return {"rmse": np.sqrt(np.mean(errors**2)), "mae": np.mean(np.abs(errors))}
        probabilities = np.zeros((len(rows), self.response.n_classes))
        probabilities[:, model.classes_] = compute_probabilities(outputs)
        is_correct, codes = probabilities.argmax(axis=1) == actual, np.unique(actual)
        recalls, areas = np.full((2, self.response.n_classes), np.nan)
        for code in codes:
            recalls[code] = is_correct[actual == code].mean()
            if len(codes) > 1:
                areas[code] = roc_auc_score(actual == code, probabilities[:, code])
        likelihoods = probabilities[np.arange(len(rows)), actual].clip(min=MIN_PROBABILITY)
        return {
            "accuracy": is_correct.mean(),
            "balanced_accuracy": recalls,
            "auc": areas,
            "log_loss": -np.log(likelihoods).mean(),
        }


def _average_classes(fold_metrics: list[Metrics]) -> pd.DataFrame:
    """Return a row for each fold and a column for each metric, with NaN where it is undefined.

    A class that a fold lacks takes its mean over the other folds, so all classes have equal weight.
    """
    columns = {}
    for name in fold_metrics[0]:
        values = pd.DataFrame(np.vstack([each[name] for each in fold_metrics])).dropna(how="all")
        columns[name] = values.fillna(values.mean()).mean(axis=1)
    return pd.DataFrame(columns)
