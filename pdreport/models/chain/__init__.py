"""A model that was saved in parts: all that lies between the raw table and the estimator."""
