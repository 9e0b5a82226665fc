"""A folder for each metric. `base.py` has the interface."""
