"""The parts of the Procedure page."""
