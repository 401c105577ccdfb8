"""Claims, citations, checking and export."""
