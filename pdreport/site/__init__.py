"""A report as words, figures and pages, in a folder."""
