"""Disambiguates NamedTuple classes that have the same name and fields.

Numba dispatches a call on only those two properties. So a class that is edited and rerun in a notebook, or a copy of a
class in another module, would otherwise run the kernels of the earlier class.
"""

_CLASSES_BY_NAME: dict[str, type] = {}


def make_type_names_unique(value: object) -> None:
    """Give each tuple class in `value`, recursively, a `__name__` that no other class has used."""
    if isinstance(value, tuple):
        tuple_class = type(value)
        while _CLASSES_BY_NAME.setdefault(tuple_class.__name__, tuple_class) is not tuple_class:
            tuple_class.__name__ += "_"
        for item in value:
            make_type_names_unique(item)
