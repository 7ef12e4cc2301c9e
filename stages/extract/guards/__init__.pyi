from .guard import apply_guards

__all__ = ["apply_guards"]
