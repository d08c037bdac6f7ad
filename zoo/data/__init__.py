"""Named data sets, their splits, and generated cracks."""
