"""Argument types that several scripts share. A bad value is wrong usage, and exits with 2."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable

from launcher.toolchain.hadoop import DEFAULT_VERSION, OTHER_VERSIONS


def count_up_to(most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and 1 <= int(text) <= most):
            raise ArgumentTypeError(f"'{text}' is not a number from 1 to {most}")
        return int(text)

    return parse


def add_hadoop_option(parser: ArgumentParser, default: str | None = DEFAULT_VERSION) -> None:
    parser.add_argument(
        "--hadoop",
        metavar="VERSION",
        type=_version,
        default=default,
        help=f"Hadoop release (default {DEFAULT_VERSION}; also {', '.join(OTHER_VERSIONS)})",
    )


def _version(text: str) -> str:
    if not re.fullmatch(r"\d+\.\d+\.\d+[\w.-]*", text):
        raise ArgumentTypeError(f"'{text}' is not a version such as {DEFAULT_VERSION}")
    return text
