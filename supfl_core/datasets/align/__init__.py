"""Laying frames and annotations on one time axis, and cutting it into segments."""
