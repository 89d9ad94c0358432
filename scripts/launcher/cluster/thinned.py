"""Where archival in place keeps a file's parity."""

from launcher.cluster.hdfs_client import HdfsClient

RECORDS = "/.stripeline-in-place"


def record_of(hdfs: HdfsClient, path: str) -> str:
    file_id = hdfs.status(path)["fileId"]
    return f"{RECORDS}/v1/files/{file_id % 256}/{file_id}"
