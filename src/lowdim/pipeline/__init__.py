"""The library under every front.

A `spec` says what to do. `reading`, `preparing`, `modelling` and `evaluating` do it, one call for
each step. `preprocessor`, `exchange` and `applying` put the fitted model to work on new rows.
"""
