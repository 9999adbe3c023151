"""scikit-learn classifiers that have no stock equal."""
