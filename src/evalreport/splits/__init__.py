"""Train and test plans, and training estimators over them."""
