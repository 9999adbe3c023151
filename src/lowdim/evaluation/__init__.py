"""Scores with their uncertainty, choices made from them, and what there is to show."""
