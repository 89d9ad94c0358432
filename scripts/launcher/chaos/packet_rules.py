"""Rules of nftables that drop or spoil a host's packets, inside its namespace."""

import itertools
import json
import time
from collections.abc import Mapping

from launcher.cluster.spec import Host
from launcher.shell import capture

_TABLE_NUMBERS = itertools.count()


def by_chance(percent: int) -> str:
    return f"numgen random mod 100 < {percent}"


def apply_rules(host: Host, rules: Mapping[str, list[str]], seconds: float) -> int:
    """`rules` are by hook, and each has a `counter`. Returns the packets that they hit."""
    nft, table = [*host.command_prefix(), "nft"], f"fault{next(_TABLE_NUMBERS)}"
    chains = "".join(
        f"chain {hook} {{ type filter hook {hook} priority 0; {'; '.join(lines)}; }}\n"
        for hook, lines in rules.items()
    )
    capture([*nft, "-f", "-"], stdin=f"table ip {table} {{\n{chains}}}\n")
    try:
        time.sleep(seconds)
        listing = json.loads(capture([*nft, "--json", "list", "table", "ip", table]))["nftables"]
    finally:
        capture([*nft, "delete", "table", "ip", table])
    parts = (part for entry in listing for part in entry.get("rule", {}).get("expr", []))
    return sum(int(part["counter"]["packets"]) for part in parts if "counter" in part)
