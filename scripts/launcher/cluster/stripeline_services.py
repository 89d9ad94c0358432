"""The helpers, the coordinator and its Redis."""

import json
import os
from pathlib import Path
from typing import Any

from launcher import paths
from launcher.cluster import web
from launcher.cluster.layout import ADMIN, Layout
from launcher.cluster.service import Service
from launcher.cluster.spec import Settings
from launcher.shell import Command, capture


class Redis(Service):
    ready_line = "Ready to accept connections"

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout, "redis", layout.master)

    def configure(self, overrides: Settings) -> Command:
        host, _, port = self.layout.master_address("redis").partition(":")
        listener = self._tls_listener(port) if self.layout.spec.has_tls else {"port": port}
        # Protected mode admits only loopback's own address, which a namespace's host does not use.
        access = {"bind": host, "protected-mode": "no", **listener}
        settings = {**access, "appendonly": "yes", "save": '""', **overrides}
        file = self.directory / "redis.conf"
        file.write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
        return ["redis-server", file]

    def _tls_listener(self, port: str) -> dict[str, str]:
        """It admits only clients with a certificate from the cluster's CA."""
        files = self.layout.tls_files(self.host.address)
        keys = {
            "tls-ca-cert-file": "tls_ca",
            "tls-cert-file": "tls_certificate",
            "tls-key-file": "tls_key",
        }
        quoted = {key: json.dumps(files[ours], ensure_ascii=False) for key, ours in keys.items()}
        return {"port": "0", "tls-port": port, **quoted}


class Coordinator(Service):
    ready_line = " is ready"

    def __init__(self, layout: Layout, name: str = "coordinator") -> None:
        super().__init__(layout, name, layout.master)
        self.address = layout.master_address(name)
        self.metrics_address = layout.master_address(f"{name}-metrics")
        self.page_address = layout.master_address(f"{name}-page")

    def configure(self, overrides: Settings) -> Command:
        layout = self.layout
        settings = {
            "listen": self.address,
            "metrics_listen": self.metrics_address,
            "page_listen": "" if layout.hosts else self.page_address,
            **layout.spec.coordinator_settings,
        }
        if not layout.spec.private_redis:
            scheme = "rediss" if layout.spec.has_tls else "redis"
            settings["redis_url"] = f"{scheme}://{layout.master_address('redis')}"
            if layout.spec.has_tls:
                files = layout.tls_files(self.host.address)
                settings |= {f"redis_{key}": file for key, file in files.items()}
        return _daemon_command(self, paths.COORDINATOR, {**settings, **overrides})

    def cli_environment(self) -> dict[str, str]:
        files = self.layout.tls_files(ADMIN) if self.layout.spec.has_tls else {}
        tls = {f"STRIPELINE_{key.upper()}": file for key, file in files.items()}
        via = (self.layout.node_address(n, "helper") for n in range(self.layout.spec.datanodes)[:4])
        addresses = {"COORDINATOR": self.layout.coordinators, "VIA": ",".join(via)}
        return {**os.environ, **{f"STRIPELINE_{k}": v for k, v in addresses.items()}, **tls}

    def cli(self, *arguments: str) -> str:
        return capture([paths.CLI, *arguments], env=self.cli_environment())

    def status(self) -> dict[str, Any]:
        return dict(json.loads(self.cli("status", "--json")))

    def links(self) -> dict[str, Any]:
        return dict(json.loads(self.cli("links", "--json")))

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the series of `stripeline_coordinator_NAME` that carry `labels`."""
        return web.prometheus_sum(self.metrics_address, f"stripeline_coordinator_{name}", labels)


class Helper(Service):
    ready_line = " is ready"

    def __init__(self, layout: Layout, node: int) -> None:
        super().__init__(layout, f"helper-{node}", layout.host(node))
        self.node = node
        self.address = layout.node_address(node, "helper")
        self.client_address = layout.node_address(node, "helper-reads")
        self.metrics_address = layout.node_address(node, "helper-metrics")
        self.socket = layout.helper_socket(node)
        self.plain_dir = self.directory / "plain"

    def configure(self, overrides: Settings) -> Command:
        layout = self.layout
        settings = {
            "name": self.name,
            **({} if layout.spec.with_hdfs else {"rack": layout.rack(self.node)}),
            "listen": self.address,
            "client_listen": self.client_address,
            "metrics_listen": self.metrics_address,
            "socket": self.socket,
            "coordinator": layout.coordinators,
            "plain_dir": str(self.plain_dir),
            **layout.spec.helper_settings,
            **overrides,
        }
        return _daemon_command(self, paths.HELPER, settings)

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the series of `stripeline_NAME` that carry `labels`."""
        return web.prometheus_sum(self.metrics_address, f"stripeline_{name}", labels)


def _daemon_command(service: Service, program: Path, own: Settings) -> Command:
    layout, host = service.layout, service.host
    protection: Settings = (
        layout.tls_files(host.address)
        if layout.spec.has_tls
        else {"insecure": host.namespace is not None}
    )
    state = {"state_dir": str(service.directory / "state")}
    return configured_command(service, program, {**state, **protection, **own})


def configured_command(service: Service, program: Path, settings: Settings) -> Command:
    """Writes the settings of one of our daemons."""
    file = service.directory / "settings.toml"
    # JSON's strings, numbers and booleans are also TOML's.
    lines = (
        f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items()
    )
    file.write_text("".join(lines), encoding="utf-8")
    return [program, "--config", file]
