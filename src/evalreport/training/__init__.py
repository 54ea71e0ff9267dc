"""Writing plans, and training estimators over them into ordinary prediction files."""
