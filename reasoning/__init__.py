"""The judgement behind the nodes: what to ask, how to split it and what to write."""
