"""Label images and arrays on disk."""
