"""How good a summary is, against true steps, marks or people's keyframes."""
