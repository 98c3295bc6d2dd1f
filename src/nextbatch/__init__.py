"""nextbatch tells a materials researcher, or a lab robot, which experiments to run next."""

from nextbatch.errors import InputError

__all__ = ["InputError"]
