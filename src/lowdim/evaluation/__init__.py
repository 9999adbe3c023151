"""Scores, with their uncertainty."""
