"""Installs missing packages, then builds programs in build/bin and libraries in build/lib."""

from argparse import ArgumentParser

from launcher.toolchain.build import build_everything


def main(arguments: list[str]) -> int:
    ArgumentParser(prog="scripts/build", description=__doc__).parse_args(arguments)
    build_everything()
    return 0
