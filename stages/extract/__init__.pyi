from .front_end import CFrontEnd

__all__ = ["CFrontEnd"]
