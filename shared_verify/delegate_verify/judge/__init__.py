"""The judge: a model reads the run and looks things up, and code decides which of its rulings stand."""
