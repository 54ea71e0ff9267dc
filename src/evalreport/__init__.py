"""Model reviews from prediction files."""
