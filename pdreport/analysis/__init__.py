"""The stages that turn a model and a table into a report."""
