"""The evidence pipeline: parse, candidates, features, rank, select."""
