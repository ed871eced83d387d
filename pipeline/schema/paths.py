"""The locations of built-in data, in a checkout or an installed package."""

from pathlib import Path

from pipeline.schema.errors import InputError

PACKAGE_DIRECTORY = Path(__file__).parent.parent
BUILT_IN_CONFIG_DIRECTORY = (
    PACKAGE_DIRECTORY.parent / "conf"
    if (PACKAGE_DIRECTORY.parent / "conf/scale/thesis.yaml").is_file()
    else PACKAGE_DIRECTORY / "_conf"
)


def resolve_directory(text: str | Path) -> Path:
    """Return the absolute path for `text`, with `~` expanded. Raise InputError if it cannot be resolved."""
    try:
        return Path(text).expanduser().resolve()
    except (RuntimeError, ValueError) as error:  # as for ~nobody/x
        raise InputError(f"cannot resolve directory {str(text)!r}: {error}") from error


# The data of the committed reference report: in the checkout, or else inside the installed package.
REFERENCE_DATA_DIRECTORY = (
    PACKAGE_DIRECTORY / "_reference"
    if BUILT_IN_CONFIG_DIRECTORY.parent == PACKAGE_DIRECTORY
    else PACKAGE_DIRECTORY.parent / "reports" / "reference" / "data"
)
