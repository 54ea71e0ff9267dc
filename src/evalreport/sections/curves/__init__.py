"""ROC and P-R curves, which several sections draw."""
