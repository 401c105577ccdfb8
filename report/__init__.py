"""A report as data, its layout and its exports."""
