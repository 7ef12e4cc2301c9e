"""The release number. Workers must run the same one as the job that uses them."""

VERSION = "0.2.0"
