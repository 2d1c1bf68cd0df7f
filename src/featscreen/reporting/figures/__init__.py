"""Matplotlib figures, rendered without a display and saved as PDF and PNG."""
