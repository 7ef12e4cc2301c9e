/* This machine's glibc has a list of unimplemented functions only for its own targets. */
