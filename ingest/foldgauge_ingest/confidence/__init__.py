"""What a predictor says of its own models."""
