"""Other ways to count what each source reaches. Each uses every core.

`bfs`, `msbfs` and `frontier` are handed dyetrace's schedule, with summary edges added and cycles collapsed, and are not
charged for it or for their set-up. Each is a function from ascending source nodes to counts.
"""
