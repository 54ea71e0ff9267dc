"""Making and fitting one estimator. `training` decides on which rows."""
