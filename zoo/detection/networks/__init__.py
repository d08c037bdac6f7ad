"""Detectors, a file a family. Each maps N×3×H×W RGB in 0..1 to `Candidates`."""
