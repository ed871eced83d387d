"""The commands, their options and the help text."""

import argparse
from collections.abc import Sequence

FAILED, BAD_INPUT, INTERRUPTED, BROKEN_PIPE = 1, 2, 130, 141  # exit statuses

# Each command's handler, as module:function, and its help text.
COMMANDS = {
    "reproduce": ("sweep:reproduce_studies", "run the studies, log them to MLflow and write the report"),
    "status": ("sweep:print_status", "show the runs that are done, failed, left and diverged, and the time needed"),
    "report": ("sweep:report_results", "write the report from stored results"),
    "ui": ("ui:open_ui", "open the runs in MLflow"),
    "replay": ("evaluate:write_animation", "animate a stored run, named by its id or by the overrides of `rlfa run`"),
    "tune": ("tune:tune_learner", "search for a learner's best settings, and check the winner on fresh seeds"),
    "results": ("results:manage_results", "list stored runs, merge another output directory, or prune outdated runs"),
    "evaluate": (
        "evaluate:print_evaluation",
        "test a stored run, named by its id, under task.KEY=VALUE; print a JSON line",
    ),
    "run": ("single:train_configuration", "train one configuration in this process; print a JSON line for each seed"),
    "check": ("single:check_conformance", "check that a learner of your own conforms to the interface"),
}

UNSUPPORTED_HYDRA_FLAGS = {
    ("--config-name", "-cn"): "a study replaces the primary config; use study=NAME",
    ("--config-path", "-cp"): "add your files to rlfa's with --config-dir DIR",
    ("--package", "-p"): "--cfg job prints all settings",
    ("--hydra-help",): "see --help",
    ("--experimental-rerun",): "the same command resumes where it stopped",
}

OVERRIDES_HELP = """\
overrides, in Hydra's syntax:
  study=NAME[,NAME]              the default is every study but those kept out of the default run
  scale=quick|thesis|reference   the default is thesis, the sources' own protocols
  seeds=N seed=FIRST             how many seeds, and the first
  task=NAME learner=NAME         without study=, a sweep of your own; with it, only these rows
  +learner=NAME                  a new row in the study
  task.KEY=A,B learner.KEY=A,B   set or sweep a setting, wherever it exists
  output=DIR workers=N           results go to DIR/runs, reports to DIR/reports
  cluster.address=HOST:PORT      run on a Ray cluster
  tracking.uri=URI               log to an MLflow server

examples:
  rlfa reproduce scale=quick
  rlfa reproduce task=mountain_car learner=tile_sarsa learner.tiles=4,8,12 seeds=50
  rlfa run task=soccer learner=cmac_q task.team_size=3 seeds=16
  rlfa tune task=mountain_car learner=tile_sarsa learner.learning_rate='interval(0.1,1)' trials=40
"""


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    """Parse the command line `argv`. Exit after --help, and with `BAD_INPUT` after a usage error."""
    formatter = argparse.RawDescriptionHelpFormatter
    common_options = argparse.ArgumentParser(add_help=False)
    common_options.add_argument(
        "--config-dir", "-cd", action="append", default=[], metavar="DIR", help="a directory of your own YAML files"
    )
    common_options.add_argument(
        "--info", "-i", nargs="?", const="all", metavar="all", help="list the YAML files and stop"
    )
    common_options.add_argument(
        "--shell-completion", "-sc", metavar="install=bash", help='use as eval "$(rlfa -sc ...)"'
    )
    for flags, advice in UNSUPPORTED_HYDRA_FLAGS.items():
        common_options.add_argument(*flags, action=_RejectFlag, nargs="?", const=advice, help=argparse.SUPPRESS)
    parser = argparse.ArgumentParser(
        prog="rlfa",
        description="Reproduce studies of reinforcement learning with function approximation: two classics, or yours.",
        epilog=OVERRIDES_HELP,
        formatter_class=formatter,
        parents=[common_options],
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, (_, summary) in COMMANDS.items():
        command = commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=OVERRIDES_HELP,
            formatter_class=formatter,
            parents=[common_options],
        )
        command.set_defaults(command=name)
        if name == "results":
            command.add_argument("action", choices=["list", "merge", "prune"], help="merge takes a DIRECTORY")
            command.add_argument("--yes", "-y", action="store_true", help="prune without asking")
        command.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
        if name in ("reproduce", "status", "report", "run"):
            command.add_argument("--cfg", "-c", choices=["job"], help="print the resolved settings and stop")
        # Accepted for compatibility with Hydra. Both are always in effect.
        command.add_argument("--multirun", "-m", "--resolve", action="store_true", help=argparse.SUPPRESS)
        if name == "ui":
            command.add_argument(
                "--port", type=int, help="the default is the last one used; at first 5000 (macOS: 5001)"
            )
    if argv and argv[0] in COMMANDS:
        return commands.choices[argv[0]].parse_intermixed_args(argv[1:])
    arguments = parser.parse_args(argv or ["--help"])
    if not (arguments.info or arguments.shell_completion):
        parser.error("the command comes first, as in `rlfa reproduce --config-dir DIR`")
    return arguments


class _RejectFlag(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, _: object, __: object, flag: str | None = None) -> None:
        parser.exit(BAD_INPUT, f"rlfa: {flag} has no effect here: {self.const}\n")


def get_handler_name(arguments: argparse.Namespace) -> str:
    """Return `module:function` of the handler for the parsed `arguments`, relative to this package."""
    if arguments.shell_completion:
        return "info:print_completion"
    if arguments.info:
        return "info:print_info"
    handler = COMMANDS[arguments.command][0]
    return "sweep:print_plan" if handler.startswith("sweep:") and arguments.cfg else handler
