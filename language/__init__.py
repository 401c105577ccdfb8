"""Sentences, search terms and the language of a text."""
