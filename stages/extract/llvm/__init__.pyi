from .parsers import Parsers

__all__ = ["Parsers"]
