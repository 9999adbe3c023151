"""A project folder: its parameters, its files, and what keeps its results fresh."""
