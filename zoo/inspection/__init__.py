"""From masks to measured cracks, tables and the report."""
