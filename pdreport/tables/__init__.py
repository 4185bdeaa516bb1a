"""From files to columns of the right types."""
