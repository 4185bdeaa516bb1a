"""Sentences, rules and numbers as readers see them."""
