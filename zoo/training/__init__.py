"""Running a recipe into a model folder."""
