"""The shortcut for tree models."""
