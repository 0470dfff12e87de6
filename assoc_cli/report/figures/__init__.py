"""Figures as slides. All but the GIF load matplotlib, so reports import them only on demand."""
