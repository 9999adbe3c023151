"""The library under every front.

A `spec` says what to do. `reading`, `preparing`, `modelling`, `screening` and `evaluating` do it,
one call for each step. `preprocessor`, `exchange`, `applying` and `doubts` put the fitted model
to work on new rows.
"""
