"""Figures, tables and the page. They show what was saved, and compute no score."""
