"""Figures embedded in a self-contained HTML page."""

from base64 import b64encode
from dataclasses import dataclass

from matplotlib.figure import Figure

from featscreen.reporting.figures.style import compute_css_size, encode_figure

MAX_LABEL_LENGTH = 32


@dataclass(frozen=True)
class EmbeddedImage:
    """A PNG data URI in `source`, and its display size in CSS pixels."""

    source: str
    width: int
    height: int


def to_embedded_image(figure: Figure) -> EmbeddedImage:
    source = f"data:image/png;base64,{b64encode(encode_figure(figure, 'png')).decode()}"
    return EmbeddedImage(source, *compute_css_size(figure))


def truncate_label(name: str) -> str:
    """Shorten `name` to MAX_LABEL_LENGTH by eliding its middle, which keeps a lag suffix."""
    half = MAX_LABEL_LENGTH // 2
    return name if len(name) <= MAX_LABEL_LENGTH else f"{name[: half - 1]}…{name[-half:]}"
