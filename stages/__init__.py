"""One module or package a stage: arrays in, arrays out. No stage knows the command line, cache or cluster."""
