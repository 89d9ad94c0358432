"""The README's steps, as an operator would copy them."""

import re
import textwrap

from install.machines import Machine
from launcher import paths


def _section(title: str) -> str:
    text = (paths.ROOT / "README.md").read_text()
    return re.search(rf"^#+ {title}\n(.*?)^#", text, re.MULTILINE | re.DOTALL)[1]


def blocks(title: str) -> list[str]:
    """Of indented code, in their order. A blank line ends one."""
    found = re.findall(r"(?<=\n\n)(?: {4,}\S.*\n)+", _section(title))
    return [textwrap.dedent(block) for block in found]


def command(title: str, words: str) -> str:
    """The one in running text that has those words."""
    (found,) = [span for span in re.findall(r"`([^`]+)`", _section(title)) if words in span]
    return found


def follow(machine: Machine, user: str, *steps: str) -> None:
    """A block that starts with a file's name is added to that file. Questions get a yes."""
    for block in steps:
        if heading := re.match(r"# (\S+)\n", block):
            machine.run(f"cat >> {heading[1]}", user, block)
            continue
        machine.run(block, user, "y\n")
        # The operator's shell would keep these.
        exports = "".join(re.findall(r"^export .*\n", block, re.MULTILINE))
        machine.run("cat >> ~/.profile", user, exports)
