"""From files to objects: models, bundles of parts, MLflow folders and the user's own code."""
