"""Panoptic quality, and the matching of instances that have no scores."""
