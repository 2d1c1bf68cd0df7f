"""Schematic figures that illustrate a method and use no results."""

from collections.abc import Mapping

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, Patch

from featscreen.reporting.exhibits import DiagramBox
from featscreen.reporting.figures.style import DPI, PAGE_WIDTH_INCHES, add_legend, create_panels
from featscreen.reporting.palette import NAMED_STYLES
from featscreen.stats.ranks import compute_multivariate_ranks

_FILL_COLOURS = {"data": "#f1f2f4", "network": "#cfe6f7", "step": "#fde6bd"}
_BOX_WIDTH, _BOX_HEIGHT = 0.78, 0.62
_ROW_HEIGHT_INCHES = 0.95


def plot_multivariate_ranks(point_count: int, seed: int) -> Figure:
    """Plot `point_count` random points in the unit square, each joined to its multivariate rank."""
    rng = np.random.default_rng(abs(seed))
    observed = rng.beta(3, 3, (point_count, 2))
    ranks = compute_multivariate_ranks(observed, rng)
    figure, (axes,) = create_panels(1, 1, 3.9, 4.6)
    segments = LineCollection([*zip(observed, ranks, strict=True)], color="#888888", lw=0.8)
    handles = {
        "Assignment": axes.add_collection(segments),
        "Observation": axes.plot(
            *observed.T, "o", color=NAMED_STYLES["vermilion"].colour, zorder=3
        )[0],
        "Its rank": axes.plot(*ranks.T, "s", color=NAMED_STYLES["blue"].colour, zorder=3)[0],
    }
    limits = (-0.03, 1.03)
    axes.set(xlim=limits, ylim=limits, aspect="equal")
    axes.set(xlabel="First coordinate", ylabel="Second coordinate")
    add_legend(figure, handles)
    return figure


def draw_diagram(boxes: Mapping[str, DiagramBox]) -> Figure:
    """Draw `boxes` and their arrows on a grid whose y-axis points down."""
    positions = np.array([box.at for box in boxes.values()])
    (left, top), (right, bottom) = positions.min(axis=0) - 0.5, positions.max(axis=0) + 0.5
    figure = Figure(
        (PAGE_WIDTH_INCHES, (bottom - top) * _ROW_HEIGHT_INCHES + 0.4),
        dpi=DPI,
        layout="constrained",
    )
    axes = figure.add_subplot(xlim=(left, right), ylim=(bottom, top))
    axes.set_axis_off()
    patches = {}
    for name, box in boxes.items():
        corner = box.at[0] - _BOX_WIDTH / 2, box.at[1] - _BOX_HEIGHT / 2
        patch = FancyBboxPatch(corner, _BOX_WIDTH, _BOX_HEIGHT, "round,pad=0,rounding_size=0.05")
        patch.set(facecolor=_FILL_COLOURS[box.shape], edgecolor="#444444", linewidth=0.8)
        patches[name] = axes.add_patch(patch)
        axes.text(*box.at, box.text, ha="center", va="center", size=8)
    for name, box in boxes.items():
        for target in box.to:
            arrow = FancyArrowPatch(box.at, boxes[target].at, shrinkA=0, shrinkB=0)
            arrow.set(patchA=patches[name], patchB=patches[target], arrowstyle="-|>")
            arrow.set(mutation_scale=10, color="#444444", linewidth=0.9)
            axes.add_patch(arrow)
    used_shapes = {box.shape for box in boxes.values()}
    handles = {
        shape: Patch(facecolor=_FILL_COLOURS[shape], edgecolor="#444444") for shape in _FILL_COLOURS
    }
    add_legend(
        figure, {shape.capitalize(): handles[shape] for shape in handles if shape in used_shapes}
    )
    return figure
