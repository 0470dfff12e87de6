"""Results as tables, bitmaps, curves, plots, JSON and CSV."""

HANDOUTS = ("markdown", "latex")
"""The formats that set a report as a document."""
