"""Whole inputs: finding their files, pairing their images, and joining their classes."""
