"""Writes Hadoop's configuration folders."""

import shutil
import socket
from pathlib import Path
from xml.sax.saxutils import escape

from launcher.cluster import security
from launcher.cluster.layout import Layout
from launcher.cluster.spec import Settings

PROMPT_REPAIR: Settings = {
    # A node is dead after 2 rechecks and 10 heartbeats, and the NameNode looks every 5 s. It
    # rounds this heartbeat down to 0 s in that sum, which makes 8 to 13 s in all.
    "dfs.heartbeat.interval": "500ms",
    "dfs.namenode.heartbeat.recheck-interval": 4000,
    "dfs.namenode.redundancy.interval.seconds": 1,
    # A task sent to a node that has just died is issued again after this long.
    "dfs.namenode.reconstruction.pending.timeout-sec": 30,
    "dfs.namenode.replication.max-streams": 100,
    "dfs.namenode.replication.max-streams-hard-limit": 200,
    "dfs.namenode.replication.work.multiplier.per.iteration": 50,
    # With few nodes, passing over a busy one leaves a group with too few.
    "dfs.namenode.redundancy.considerLoad": False,
}

_LOG4J = """\
log4j.rootLogger={level},stderr
log4j.appender.stderr=org.apache.log4j.ConsoleAppender
log4j.appender.stderr.Target=System.err
log4j.appender.stderr.layout=org.apache.log4j.PatternLayout
log4j.appender.stderr.layout.ConversionPattern=%d{{ISO8601}} %p %c{{1}}: %m%n
log4j.logger.org.apache.hadoop.util.NativeCodeLoader=ERROR
log4j.logger.org.apache.hadoop.crypto.OpensslCipher=ERROR
log4j.logger.org.apache.hadoop.io.erasurecode.ErasureCodeNative=ERROR
log4j.logger.org.apache.hadoop.conf.Configuration=ERROR
"""

# KerberosLogin.java explains this.
_LOGIN_LOG4J = """\
log4j.logger.KerberosLogin=OFF,realm
log4j.appender.realm=KerberosLogin$Realm
"""

# /jmx shows a copy of Hadoop's metrics that may be this old.
JMX_CACHE_SECONDS = 1


def write_client_conf(layout: Layout, directory: Path, own: Settings) -> None:
    """On a secure cluster, a JVM that has this folder on its class path is logged in."""
    if not layout.spec.has_kerberos:
        write_conf(layout, directory, own, {}, "WARN")
        return
    login = {
        "hadoop.security.group.mapping": "KerberosLogin$Keytab",
        "launcher.login.principal": security.client_principal(),
        "launcher.login.keytab": str(layout.security.client_keytab),
    }
    write_conf(layout, directory, {**login, **own}, {}, "WARN")
    shutil.copytree(layout.security.login_hook, directory, dirs_exist_ok=True)
    with (directory / "log4j.properties").open("a") as log4j:
        log4j.write(_LOGIN_LOG4J)


def our_client_settings(layout: Layout) -> Settings:
    tls = {"stripeline.client.tls.ca": str(layout.tls_dir / "ca.pem")}
    return {
        "fs.hdfs.impl": "io.stripeline.hdfs.client.StripelineFileSystem",
        "stripeline.client.helper.port.offset": layout.read_port_offset,
        **(tls if layout.spec.has_tls else {}),
    }


def write_conf(
    layout: Layout, directory: Path, own: Settings, overrides: Settings, log_level: str
) -> None:
    """Later ones win: the cluster's defaults, a process's `own`, the user's, `overrides`."""
    settings = {**_cluster_settings(layout), **own, **layout.spec.hadoop_settings, **overrides}
    hdfs = {key: value for key, value in settings.items() if key.startswith("dfs.")}
    core = {key: value for key, value in settings.items() if key not in hdfs}
    files = {
        "core-site.xml": to_xml(core),
        "hdfs-site.xml": to_xml(hdfs),
        "log4j.properties": _LOG4J.format(level=log_level),
        "hadoop-metrics2.properties": f"*.period={JMX_CACHE_SECONDS}\n",
        "hosts": f"127.0.0.1 localhost {socket.gethostname()}\n",
    }
    if layout.spec.has_kerberos:
        files["krb5.conf"] = security.krb5_conf(layout)
        for side in ("client", "server"):
            files[f"ssl-{side}.xml"] = to_xml(security.ssl_settings(layout, side))
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (directory / name).write_text(text)


def jvm_properties(conf: Path) -> list[str]:
    return [
        # No look-up leaves the machine, or waits for a resolver that a namespace cannot reach.
        f"-Djdk.net.hosts.file={conf / 'hosts'}",
        "-Djava.net.preferIPv4Stack=true",
        "-Duser.timezone=UTC",
        # Only a secure cluster has this file, or reads it.
        f"-Djava.security.krb5.conf={conf / 'krb5.conf'}",
    ]


def _cluster_settings(layout: Layout) -> Settings:
    return {
        "fs.defaultFS": f"hdfs://{layout.master_address('namenode')}",
        "hadoop.tmp.dir": "tmp",
        "dfs.namenode.http-address": layout.master_address("namenode-http"),
        "dfs.replication": min(3, layout.spec.datanodes),
        **PROMPT_REPAIR,
        **(security.shared_settings(layout) if layout.spec.has_kerberos else {}),
        **(_standby_settings(layout) if layout.spec.with_standby_namenode else {}),
    }


def _standby_settings(layout: Layout) -> Settings:
    names = ("namenode", "standby-namenode")
    return {
        "fs.defaultFS": "hdfs://pair",
        "dfs.nameservices": "pair",
        "dfs.ha.namenodes.pair": ",".join(names),
        **{f"dfs.namenode.rpc-address.pair.{n}": layout.master_address(n) for n in names},
        **{
            f"dfs.namenode.http-address.pair.{n}": layout.master_address(f"{n}-http") for n in names
        },
        "dfs.client.failover.proxy.provider.pair": (
            "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
        ),
        "dfs.namenode.shared.edits.dir": (layout.directory / "edits").as_uri(),
        "dfs.ha.tail-edits.period": "1s",
        "dfs.ha.log-roll.period": "2s",
        "dfs.namenode.checkpoint.check.period": "1s",
    }


def to_xml(settings: Settings) -> str:
    def text(value: object) -> str:
        return str(value).lower() if isinstance(value, bool) else escape(str(value))

    properties = "".join(
        f"  <property><name>{text(key)}</name><value>{text(value)}</value></property>\n"
        for key, value in settings.items()
    )
    return f"<configuration>\n{properties}</configuration>\n"
