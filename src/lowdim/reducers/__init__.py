"""scikit-learn transformers that reduce the number of dimensions."""
