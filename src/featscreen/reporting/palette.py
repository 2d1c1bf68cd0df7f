"""A colour and a marker for each method. Markers keep methods distinct in greyscale."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Annotated, NamedTuple
from zlib import crc32

from pydantic import AfterValidator

from featscreen._utils.suggestions import format_suggestion


class MethodStyle(NamedTuple):
    colour: str
    marker: str


# Colour-blind-safe colours from the palettes of Okabe and Ito, and of Paul Tol.
NAMED_STYLES = {
    "vermilion": MethodStyle("#D55E00", "o"),
    "orange": MethodStyle("#E69F00", "D"),
    "blue": MethodStyle("#0072B2", "s"),
    "sky": MethodStyle("#56B4E9", "^"),
    "green": MethodStyle("#009E73", "v"),
    "pink": MethodStyle("#CC79A7", "P"),
    "indigo": MethodStyle("#332288", "X"),
    "olive": MethodStyle("#999933", "<"),
    "wine": MethodStyle("#882255", ">"),
    "sand": MethodStyle("#DDCC77", "p"),
    "forest": MethodStyle("#117733", "h"),
    "slate": MethodStyle("#555555", "d"),
    "brown": MethodStyle("#8C6D46", "8"),
    "magenta": MethodStyle("#EE3377", "*"),
    "grey": MethodStyle("#AAAAAA", "."),
    "black": MethodStyle("#000000", "H"),
}
# For methods without a configured colour, so that adding one changes no configured style.
FALLBACK_STYLES = (
    MethodStyle("#AA4499", "o"),
    MethodStyle("#44AA99", "D"),
    MethodStyle("#99AA22", "^"),
    MethodStyle("#004488", "<"),
    MethodStyle("#997700", "s"),
    MethodStyle("#6699CC", "P"),
    MethodStyle("#663333", "v"),
)


def _check_colour_name(name: str) -> str:
    if name not in NAMED_STYLES:
        raise ValueError(f"there is no colour {name!r}. {format_suggestion(name, NAMED_STYLES)}")
    return name


ColourName = Annotated[str, AfterValidator(_check_colour_name)]


def assign_styles(
    methods: Iterable[str], configured_colours: Mapping[str, str]
) -> dict[str, MethodStyle]:
    """Return a style for each of `methods` and each key of `configured_colours`.

    A method without a configured colour gets the first unused style, starting at an index that is
    hashed from its name. Styles repeat only when all are in use.
    """
    styles = {method: NAMED_STYLES[colour] for method, colour in configured_colours.items()}
    for method in methods:
        if method not in styles:
            start_index = crc32(method.encode()) % len(FALLBACK_STYLES)
            candidates = chain(
                FALLBACK_STYLES[start_index:], FALLBACK_STYLES[:start_index], NAMED_STYLES.values()
            )
            unused = (style for style in candidates if style not in styles.values())
            styles[method] = next(unused, FALLBACK_STYLES[start_index])
    return styles
