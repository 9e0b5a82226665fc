"""The shapes of objects, a file for each kind, and how much they overlap."""
