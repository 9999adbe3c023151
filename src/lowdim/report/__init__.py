"""Sentences, figures, tables and the page. They show results, and compute no score."""
