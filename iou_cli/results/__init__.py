"""Frozen results. Renderers, gates and comparisons read them and compute no metric of their own."""
