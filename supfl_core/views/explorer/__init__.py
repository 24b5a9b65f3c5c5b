"""The explorer: λ slider, timeline, maps and player, which share one current segment."""
