"""The DPP page."""
