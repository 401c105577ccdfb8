"""Planned, researched reports on your own documents, in which every sentence opens to its source."""
