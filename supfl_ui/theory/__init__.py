"""The sections of the Theory page."""
