"""What there is to show of a fitted model, as plain data for the report to draw."""
