"""What a home keeps: checkpoints, runs, the journal and the cache, with their migrations."""
