"""The fitted effects of a Sieve's selected features, with their credible bands."""

from typing import Protocol

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from featscreen.reporting.figures.style import add_legend, create_panels, use_journal_style

# A feature with at most this many distinct values is drawn with a marker at each.
MAX_MARKED_VALUES = 10
# With more classes than the first count, a panel labels only the second count of largest effects.
MAX_LEGEND_CLASS_COUNT, LABELLED_CLASS_COUNT = 6, 3


class _FittedSieve(Protocol):
    terms_: pd.DataFrame
    effects_: pd.DataFrame


def plot_effects(sieve: _FittedSieve, most: int = 12) -> Figure:
    """Plot the fitted effect of the lead feature of each of the first `most` credible sets.

    A main effect is a curve with a pointwise 95% credible band, which assumes that the lead is its
    set's true feature. An interaction is a scatter plot coloured by the first partner's value, with
    a credible interval at each point. With over six classes, the three largest effects in a panel
    have colours and bands, and the others are grey.
    """
    if not hasattr(sieve, "effects_"):
        raise ValueError("plot_effects needs a Sieve that has been fitted.")
    effects = sieve.effects_
    terms = sieve.terms_[sieve.terms_["feature"].isin(effects["feature"])].head(most)
    if terms.empty:
        raise ValueError("Sieve found no credible set, so there is no plot.")
    output_count = effects["output"].nunique()
    is_multiclass, has_panel_legends = output_count > 1, output_count > MAX_LEGEND_CLASS_COUNT
    height = 2.8 if has_panel_legends else 2.1
    with use_journal_style():
        figure, grid = create_panels(len(terms), 3, height, width=2.6 * min(len(terms), 3) + 0.6)
        for axes, term in zip(grid, terms.itertuples(), strict=True):
            points = effects[effects["feature"] == term.feature]
            if term.partners:
                output = _plot_interaction(figure, axes, points, term.partners[0])
                axes.set_ylabel(output if is_multiclass else "")
            elif has_panel_legends:
                _plot_largest_effects(axes, points)
            else:
                _plot_main_effect(axes, points)
            set_size = len(term.stand_ins) + 1
            evidence = f"one of a set of {set_size}" if set_size > 1 else f"p = {term.pvalue:.0e}"
            axes.set(title=f"{term.acts}, {evidence}", xlabel=term.feature)
            axes.grid(axis="y")
            if points["value"].isin([0, 1, 2]).all():
                axes.set_xticks(points["value"].unique())
        label = "Effect" if is_multiclass else f"Effect on {effects['output'].iloc[0]}"
        figure.supylabel(label, size="medium")
        if is_multiclass and not has_panel_legends:
            lines = (line for axes in grid for line in axes.lines)
            add_legend(figure, {str(line.get_label()): line for line in lines}, 2)
    return figure


def _plot_main_effect(axes: Axes, points: pd.DataFrame) -> None:
    """Plot a curve and its credible band for each output of the model."""
    for output, curve in points.groupby("output", sort=False):
        marker = "o" if curve["value"].nunique() <= MAX_MARKED_VALUES else ""
        (line,) = axes.plot(curve["value"], curve["effect"], marker=marker, label=output)
        axes.fill_between(
            curve["value"], curve["lower"], curve["upper"], color=line.get_color(), alpha=0.2, lw=0
        )


def _plot_largest_effects(axes: Axes, points: pd.DataFrame) -> None:
    """Plot and label the outputs whose effects have the largest variance, over the rest in grey."""
    largest = points.groupby("output")["effect"].var().nlargest(LABELLED_CLASS_COUNT).index
    is_labelled = points["output"].isin(largest)
    for _, curve in points[~is_labelled].groupby("output"):
        axes.plot(curve["value"], curve["effect"], color="#cccccc", lw=0.6, zorder=1)
    _plot_main_effect(axes, points[is_labelled])
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.28))


def _plot_interaction(figure: Figure, axes: Axes, points: pd.DataFrame, partner: str) -> str:
    """Plot only the output whose effect has the largest variance, and return its name."""
    output = points.groupby("output")["effect"].var().idxmax()
    points = points[points["output"] == output]
    vmin, vmax = points["partner_value"].quantile([0.02, 0.98])
    axes.vlines(points["value"], points["lower"], points["upper"], "#cccccc", lw=0.6, zorder=1)
    markers = axes.scatter(
        points["value"], points["effect"], 9, points["partner_value"], vmin=vmin, vmax=vmax
    )
    figure.colorbar(markers, label=partner)
    return output
