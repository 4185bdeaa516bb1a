"""The model's answers over grids, by the quickest method that gives its own numbers."""
