"""Review tables: the same questions put to every document. docs/reviews.md describes them."""
