"""A saved model as one checked function of the table's rows."""
