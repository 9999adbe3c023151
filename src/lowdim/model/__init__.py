"""A fitted pipeline at work outside the project: export it, load it, apply it to new data."""
