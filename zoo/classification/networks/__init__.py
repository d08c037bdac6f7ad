"""Classifiers. Each maps N×3×H×W RGB in 0..1, or four channels for the input rgbt, to N×C logits."""
