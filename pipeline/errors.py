"""Failures that the runner itself finds."""


class WrongAnswer(Exception):
    """`--check` found that an engine and the reference solver disagree."""
