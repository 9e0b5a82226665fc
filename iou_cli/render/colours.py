"""Colours that stay apart under the common kinds of colour blindness: Okabe and Ito's set."""

ORANGE, SKY, GREEN, YELLOW = (230, 159, 0), (86, 180, 233), (0, 158, 115), (240, 228, 66)
BLUE, VERMILLION, PURPLE = (0, 114, 178), (213, 94, 0), (204, 121, 167)
WHITE, LIGHT, GREY, DARK, BLACK = (255, 255, 255), (226, 228, 232), (150, 154, 160), (64, 68, 76), (0, 0, 0)
CLASSES = (DARK, SKY, ORANGE, GREEN, YELLOW, BLUE, PURPLE, VERMILLION, WHITE)

Colour = tuple[int, int, int]


def css(colour: Colour) -> str:
    return "#" + bytes(colour).hex()
