"""The command line: parses arguments, calls a workflow and prints its result.

`parser.COMMANDS` names each command's handler, which takes the parsed arguments and returns whether it succeeded.
A handler's module is imported only when it is called, so `--help` and usage errors need no heavy import.
"""

import io
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence

from pipeline.cli.parser import BAD_INPUT, BROKEN_PIPE, FAILED, INTERRUPTED, get_handler_name, parse_arguments


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. `argv` defaults to the arguments of the process."""
    arguments = parse_arguments(sys.argv[1:] if argv is None else argv)

    from pipeline.cli.output import send_messages_to_stderr
    from pipeline.schema.errors import InputError, ServiceError, format_error, redact_credentials
    from rlfa.interface import UnusableRunError

    send_messages_to_stderr()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as stderr does, under an ASCII locale
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up after a scheduler's SIGTERM as after Ctrl-C
    try:
        handler = pkgutil.resolve_name(f"{__name__}.{get_handler_name(arguments)}")
        return 0 if handler(arguments) else FAILED
    except BrokenPipeError:  # as in `rlfa run | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except (InputError, UnusableRunError, ServiceError, OSError) as error:
        print(f"rlfa: {redact_credentials(format_error(error))}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, InputError | UnusableRunError) else FAILED
    except KeyboardInterrupt, SystemExit:  # Ray turns SIGTERM into the latter
        is_resumable = arguments.command in ("reproduce", "tune")
        advice = "; finished runs are kept, and the same command resumes" if is_resumable else ""
        print(f"rlfa: interrupted{advice}", file=sys.stderr)
        return INTERRUPTED
