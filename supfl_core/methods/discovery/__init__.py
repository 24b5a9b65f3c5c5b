"""Finding the steps that recordings share, with no marks at all."""
