"""The catalog of built-in and user YAML files, composed by Hydra, and the classes that they name."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any, cast

from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from pipeline.config.layout import GROUPS, reject_unused_files
from pipeline.config.limits import check_yaml_limits, limit_defaults, limit_interpolations
from pipeline.schema.errors import InputError, format_error, make_unknown_name_error
from pipeline.schema.labels import DISPLAY_KEY
from pipeline.schema.paths import BUILT_IN_CONFIG_DIRECTORY, resolve_directory
from rlfa.training.serialization import import_class

NOT_INHERITED = ("name", "colour", "marker", "remark")  # the `_display_` keys that `defaults` does not pass on


def read_yaml(path: Path) -> dict[str, Any]:
    """Return a YAML file's mapping, with interpolations unresolved.

    Raises:
        InputError: If the file is unreadable, malformed, too large or not a mapping.
    """
    check_yaml_limits(path)
    with _wrap_read_errors(path):
        content = OmegaConf.to_container(OmegaConf.load(path))
    if not isinstance(content, dict):
        raise InputError(f"cannot read {path}: the top level must be a mapping, not a list")
    return cast(dict[str, Any], content)


@contextmanager
def _wrap_read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError, ValueError, OSError, AssertionError) as error:
        raise InputError(f"cannot read {path}: {format_error(error.__cause__ or error)}") from error


class Catalog:
    """The YAML files of every task, learner, study, scale and publication, by group and name.

    Args:
        config_dirs: The user's config directories, which extend the built-in one.

    Raises:
        InputError: If a directory is missing, or has a file that would be ignored or whose name is taken.
    """

    def __init__(self, config_dirs: Sequence[str | Path] = ()) -> None:
        directories = dict.fromkeys(map(resolve_directory, config_dirs))
        self.user_directories = [
            directory for directory in directories if directory != BUILT_IN_CONFIG_DIRECTORY.resolve()
        ]
        self.search_path = [BUILT_IN_CONFIG_DIRECTORY, *self.user_directories]
        self.option_defaults = read_yaml(BUILT_IN_CONFIG_DIRECTORY / "config.yaml")
        self.default_task: str = self.option_defaults.pop("task")
        self.files: dict[str, dict[str, Path]] = {group: {} for group in GROUPS}
        self._contents: dict[tuple[str, str], tuple[dict[str, Any], dict[str, Any]]] = {}
        self._classes: dict[str, type] = {}
        for directory in self.user_directories:
            if not directory.is_dir():
                raise InputError(f"--config-dir {directory} is not a directory")
            reject_unused_files(directory)
        for directory, (group, files) in product(self.search_path, self.files.items()):
            for path in sorted((directory / group).glob("[!.]*.yaml")):
                # Hydra would load the first file and silently ignore the second.
                if files.setdefault(path.stem, path) != path:
                    raise InputError(f"there is already a {group} named {path.stem}; rename {path}")

    def require(self, group: str, name: object) -> str:
        """Return `name` as a string, or raise InputError if `group` has no file of that name."""
        if str(name) not in self.files[group]:
            raise make_unknown_name_error(group, name, self.files[group])
        return str(name)

    def load(self, group: str, name: object) -> dict[str, Any]:
        """Return a file's content, merged with the files in its `defaults` list. Interpolations stay unresolved."""
        return self._read_file(group, self.require(group, name))[0]

    def load_display(self, group: str, name: object) -> dict[str, Any]:
        """Return the unvalidated `_display_` block of a task or a learner, which inherits all but `NOT_INHERITED`."""
        return self._read_file(group, self.require(group, name))[1]

    def _read_file(self, group: str, name: str) -> tuple[dict[str, Any], dict[str, Any]]:
        if (group, name) not in self._contents:
            path = self.files[group][name]
            raw_content = read_yaml(path)
            # Composing takes Hydra 45 ms, so it is skipped for files without `defaults`.
            content = self._compose_file(group, path) if "defaults" in raw_content else raw_content
            display, inherited = raw_content.get(DISPLAY_KEY) or {}, content.pop(DISPLAY_KEY, None) or {}
            if not isinstance(display, dict):
                raise InputError(f"{path}: {DISPLAY_KEY} takes keys, such as {{name: My learner}}")
            display |= {key: value for key, value in inherited.items() if key not in NOT_INHERITED}
            self._contents[group, name] = content, display
        return self._contents[group, name]

    def _compose_file(self, group: str, path: Path) -> dict[str, Any]:
        uris = json.dumps([f"file://{directory.as_posix()}" for directory in self.user_directories], ensure_ascii=False)
        hydra = GlobalHydra.instance()
        previous_hydra = hydra.hydra  # a notebook may have initialized Hydra
        hydra.clear()
        try:
            with (
                _wrap_read_errors(path),
                limit_defaults(self.search_path),
                limit_interpolations(),
                initialize_config_dir(str(BUILT_IN_CONFIG_DIRECTORY), version_base=None),
            ):
                config = compose(
                    overrides=[f"hydra.searchpath={uris}", f"+{group}={json.dumps(path.name, ensure_ascii=False)}"]
                )
        finally:
            GlobalHydra.instance().hydra = previous_hydra
        return cast(dict[str, Any], OmegaConf.to_container(config)).get(group) or {}

    def load_class(self, group: str, name: str, base: type) -> Any:
        """Import and return the class that the `_target_` of a task or a learner names.

        Raises:
            InputError: If `_target_` is missing, cannot be imported or is not a subclass of `base`.
        """
        target, path = str(self.load(group, name).get("_target_", "")), self.files[group][name]
        if "." not in target:
            raise InputError(f"{path} needs a `_target_: module.Class`")
        if target not in self._classes:
            self.find_module(group, target)
            try:
                self._classes[target] = import_class(target)
            except Exception as error:
                raise InputError(f"{path}: cannot import {target}: {type(error).__name__}: {error}") from error
        if not (isinstance(self._classes[target], type) and issubclass(self._classes[target], base)):
            raise InputError(f"{path}: {target} is not a subclass of {base.__module__}.{base.__name__}")
        return self._classes[target]

    def find_module(self, group: str, target: str) -> None:
        """Add the directory of a user's module to `sys.path`.

        Args:
            group: The config group. The search order is the config directories, their `group` subdirectories and the
                working directory.
            target: The dotted name of a class or a function.
        """
        module = target.partition(".")[0]
        directories = (*self.user_directories, *(directory / group for directory in self.user_directories), Path.cwd())
        for directory in directories if module != "rlfa" else ():
            if (directory / f"{module}.py").is_file() or any((directory / module).glob("*.py")):
                sys.path += [] if str(directory) in sys.path else [str(directory)]
                return
