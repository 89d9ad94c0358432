"""Many groups for the plain store at little cost."""

from collections.abc import Sequence
from dataclasses import replace

from launcher.cluster.plain_store import PlainGroup
from launcher.cluster.stripeline_services import Helper

_IDS_PER_GROUP = 16


def seeded_group(code: str, number: int, block_bytes: int, helpers: Sequence[Helper]) -> PlainGroup:
    """Group `number`, on as many of `helpers` as its code has blocks."""
    data_units, parity_units = map(int, code.split("-")[-2:])
    holders = helpers[: data_units + parity_units]
    group = PlainGroup(code, _id_of(number), data_units * block_bytes, holders)
    group.seed()
    return group


def linked_copy(group: PlainGroup, number: int, helpers: Sequence[Helper]) -> PlainGroup:
    """Another group with the same content, made of hard links."""
    copy = replace(group, id=_id_of(number), holders=helpers[: len(group.holders)])
    for index in range(len(group.holders)):
        source, link = group.files(index), copy.files(index)
        link.data.parent.mkdir(parents=True, exist_ok=True)
        link.data.hardlink_to(source.data)
        link.meta.hardlink_to(source.meta)
    return copy


def assert_exact(group: PlainGroup, index: int, target: Helper) -> None:
    """A block that tasks call lost stays on its first holder, as the original."""
    assert group.files(index, target).digests() == group.files(index).digests()


def _id_of(number: int) -> int:
    return (number + 1) * _IDS_PER_GROUP
