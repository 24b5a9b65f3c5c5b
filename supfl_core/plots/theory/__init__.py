"""Figures of Theorem 1, and of ADMM at work."""
