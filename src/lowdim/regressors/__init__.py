"""Regressors whose defaults hold for a target in any unit, and intervals for any regressor."""
