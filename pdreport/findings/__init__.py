"""Arrays in, results out. Nothing here sees the model."""
