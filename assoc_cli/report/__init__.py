"""Results as tables, bitmaps, curves, plots, JSON and CSV."""
