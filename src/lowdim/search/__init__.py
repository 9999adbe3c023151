"""Fit many candidates on many splits, and choose among them."""
