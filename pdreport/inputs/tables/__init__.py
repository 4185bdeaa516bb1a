"""Reading a table from a file or from memory, before its cells are given the model's types."""
