"""What the Theory page and the notebooks compute, to teach Theorem 1."""
