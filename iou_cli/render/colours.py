"""Colours that stay apart under the common kinds of colour blindness: Okabe and Ito's set."""

import colorsys

ORANGE, SKY, GREEN, YELLOW = (230, 159, 0), (86, 180, 233), (0, 158, 115), (240, 228, 66)
BLUE, VERMILLION, PURPLE = (0, 114, 178), (213, 94, 0), (204, 121, 167)
WHITE, LIGHT, GREY, DARK, BLACK = (255, 255, 255), (226, 228, 232), (150, 154, 160), (64, 68, 76), (0, 0, 0)
_CLASSES = (GREY, SKY, ORANGE, GREEN, YELLOW, BLUE, PURPLE, VERMILLION, WHITE)

Colour = tuple[int, int, int]


def class_colour(position: int) -> Colour:
    """Past the set, hues step round by the golden angle, at three lightnesses."""
    if position < len(_CLASSES):
        return _CLASSES[position]
    red, green, blue = colorsys.hls_to_rgb(position * 0.381966 % 1, (0.4, 0.82, 0.6)[position % 3], 0.7)
    return round(255 * red), round(255 * green), round(255 * blue)
