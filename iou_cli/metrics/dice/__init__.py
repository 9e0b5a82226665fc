"""Dice and surface distances, case by case."""
