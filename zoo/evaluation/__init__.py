"""Scoring models on benchmarks."""
