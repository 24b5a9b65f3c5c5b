"""Steps across recordings: which they share, in which order, and what to look at next."""
