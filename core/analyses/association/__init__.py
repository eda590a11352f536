"""What changes with a predictor, and where."""
