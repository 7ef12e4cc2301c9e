"""Other ways to count what each source reaches.

For compare.py, all but Soufflé are handed dyetrace's schedule, with summary edges added and cycles collapsed, and are not charged for
it or for their set-up. Each is a function from ascending source nodes to counts, and uses every core.
"""
