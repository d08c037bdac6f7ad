"""Exporting a model for other runtimes and devices, and checking the export."""
