"""Makes the CDS archive that halves the start-up time of Hadoop's JVMs."""

from pathlib import Path

from launcher.cluster.cluster import running_cluster, scratch_directory
from launcher.cluster.spec import Spec
from launcher.shell import capture, exclusive, say
from launcher.toolchain.hadoop import QUICK_JVM, Hadoop, java_program, join_classpath


def prepare_hadoop(version: str) -> None:
    """Fetches Hadoop and archives the classes that its daemons and tools load, once a version."""
    hadoop = Hadoop(version)
    jars = hadoop.jars()
    with exclusive(hadoop.cache / "archive.lock"):
        if hadoop.class_archive.exists():
            return
        say(f"Preparing Hadoop {version} for quick starts (once)")
        with scratch_directory("class-archive") as scratch:
            class_list = scratch / "classes"
            class_list.write_text(
                "".join(f"{name}\n" for name in _loaded_classes(version, scratch))
            )
            draft = scratch / "classes.jsa"
            options = [f"-XX:SharedClassListFile={class_list}", f"-XX:SharedArchiveFile={draft}"]
            capture([java_program(), "-Xshare:dump", *options, "-cp", join_classpath(jars)])
            draft.replace(hadoop.class_archive)


def _loaded_classes(version: str, scratch: Path) -> list[str]:
    """Runs the smallest cluster and the usual tools, and returns what their JVMs loaded."""
    jvm_options = [*QUICK_JVM, "-XX:DumpLoadedClassList=loaded"]
    spec = Spec(datanodes=1, hadoop=version, with_stripeline=False, jvm_options=jvm_options)
    with running_cluster(scratch, spec) as cluster:
        cluster.hdfs.write("/file", b"content")
        (scratch / "tool").mkdir()
        record = f"-XX:DumpLoadedClassList={scratch}/tool/loaded"
        capture(cluster.hdfs.tool_command("dfs", "-cp", "/file", "/copy", jvm_option=record))
    lines = (line for file in scratch.glob("*/loaded") for line in file.read_text().splitlines())
    # Newer JDKs number the classes, and the numbers of different lists would clash.
    return list(dict.fromkeys(line.partition(" id: ")[0] for line in lines))
