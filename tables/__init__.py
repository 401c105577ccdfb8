"""Queries and arithmetic over the library's tables, and over figures in prose."""
