"""Nearest-neighbour search over compressed vectors, and how well it does.

`codes` makes the faiss indexes, `searching` runs them over any number of vectors, and `quality`
scores what they find, for the user's `queries` and `judgements` or for rows that are held out.
"""
