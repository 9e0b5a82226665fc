"""The floor for a typed pair: a Typer command that imports NumPy and does nothing."""

import numpy  # noqa: F401
import typer

typer.run(lambda: None)
