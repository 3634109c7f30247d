"""Runs the command line in the test's process, which saves the start-up time."""

from typing import NamedTuple

from click.testing import CliRunner

from speakrate.cli.main import speakrate
from speakrate.errors import SpeakrateError


class CliResult(NamedTuple):
    status: int
    stdout: str
    stderr: str


def invoke_cli(*arguments, stdin=None):
    result = CliRunner().invoke(speakrate, list(map(str, arguments)), input=stdin)
    stderr = result.stderr
    if isinstance(result.exception, SpeakrateError):
        stderr += f"Error: {result.exception}\n"
    elif result.exception and not isinstance(result.exception, SystemExit):
        raise result.exception
    return CliResult(result.exit_code, result.stdout, stderr)
