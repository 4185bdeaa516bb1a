"""Matching a table to a model: columns, targets, the dry run, and the check for a mismatch."""
