"""The parts of the Procedure page: a file for each of its sections."""
