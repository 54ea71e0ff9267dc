"""Pairing each model's lines with the dataset's rows and splits."""
