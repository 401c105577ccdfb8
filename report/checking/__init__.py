"""The parts of the local checker: reading a sentence, finding its support, and naming its faults."""
