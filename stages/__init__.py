"""The work of the stages: arrays in, arrays out. Nothing here knows the command line, cache or cluster."""
