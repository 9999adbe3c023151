"""What holds for any estimator, ours or a stock one: what it can do, and how to fit it."""
