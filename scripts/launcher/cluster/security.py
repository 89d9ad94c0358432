"""The settings that give HDFS Kerberos, block tokens, encrypted connections and SPNEGO."""

import base64
import getpass
import hmac
import ssl
import time

from launcher.cluster import web
from launcher.cluster.layout import Layout
from launcher.cluster.spec import Settings

REALM = "STRIPELINE.TEST"
# Not `localhost`: Hadoop would connect from that address, which reaches no other namespace.
DAEMON_PRINCIPAL = f"hdfs/cluster@{REALM}"
ORDINARY_USER = "ordinary"  # It has a keytab, and no privilege.
# Java insists on one. The files' permissions are what protects them.
STORE_PASSWORD = "changeit"

_COOKIE_SECONDS = 24 * 3600

_KRB5_CONF = """\
[libdefaults]
  default_realm = {realm}
  udp_preference_limit = 1
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_canonicalize_hostname = false
  rdns = false
[realms]
  {realm} = {{
    kdc = {address}
  }}
"""


def client_principal() -> str:
    return f"{getpass.getuser()}@{REALM}"


def krb5_conf(layout: Layout) -> str:
    return _KRB5_CONF.format(realm=REALM, address=layout.master_address("kdc"))


def client_environment(layout: Layout) -> dict[str, str]:
    """Logs in MIT's tools, and Hadoop if its JVM also has `jvm_properties`."""
    return {
        "KRB5_CONFIG": str(layout.client_conf / "krb5.conf"),
        "KRB5_CLIENT_KTNAME": str(layout.security.client_keytab),
        "KRB5CCNAME": str(layout.security.directory / "client.tickets"),
        "KRB5PRINCIPAL": client_principal(),
        "KRB5KEYTAB": str(layout.security.client_keytab),
    }


def shared_settings(layout: Layout) -> Settings:
    return {
        "hadoop.security.authentication": "kerberos",
        # The daemons act as the user who runs them, as without Kerberos. So that is the superuser.
        "hadoop.security.auth_to_local": f"RULE:[2:$1](hdfs)s/hdfs/{getpass.getuser()}/ DEFAULT",
        "hadoop.rpc.protection": "privacy",
        "dfs.namenode.kerberos.principal": DAEMON_PRINCIPAL,
        "dfs.datanode.kerberos.principal": DAEMON_PRINCIPAL,
        "dfs.block.access.token.enable": True,
        "dfs.data.transfer.protection": "privacy",
        # The default is 3DES, which no cluster can afford.
        "dfs.encrypt.data.transfer.cipher.suites": "AES/CTR/NoPadding",
        "dfs.http.policy": "HTTPS_ONLY",
        "dfs.namenode.https-address": layout.master_address("namenode-http"),
    }


def daemon_settings(layout: Layout) -> Settings:
    keytab = str(layout.security.daemon_keytab)
    spnego_filter = "org.apache.hadoop.security.AuthenticationFilterInitializer"
    return {
        "dfs.namenode.keytab.file": keytab,
        "dfs.datanode.keytab.file": keytab,
        "hadoop.http.filter.initializers": spnego_filter,
        "hadoop.http.authentication.type": "kerberos",
        "hadoop.http.authentication.kerberos.principal": "*",
        "hadoop.http.authentication.kerberos.keytab": keytab,
        "hadoop.http.authentication.signature.secret.file": str(layout.security.cookie_secret),
    }


def ssl_settings(layout: Layout, side: str) -> Settings:
    """For ssl-client.xml or ssl-server.xml."""
    settings = {
        "truststore.location": str(layout.security.web_truststore),
        "truststore.password": STORE_PASSWORD,
    }
    if side == "server":
        settings["keystore.location"] = str(layout.security.web_keystore)
        settings["keystore.password"] = settings["keystore.keypassword"] = STORE_PASSWORD
    return {f"ssl.{side}.{key}": value for key, value in settings.items()}


def web_login(layout: Layout) -> web.Login | None:
    """How the launcher itself gets into Hadoop's web ports, if they are guarded.

    Python has no SPNEGO. But the launcher made the cluster's cookie secret, so it signs the cookie
    that SPNEGO would earn.
    """
    if not layout.spec.has_kerberos:
        return None
    expiry_ms = int(time.time() + _COOKIE_SECONDS) * 1000
    claim = f"u={getpass.getuser()}&p={client_principal()}&t=kerberos&e={expiry_ms}"
    signature = hmac.digest(layout.security.cookie_secret.read_bytes(), claim.encode(), "sha256")
    cookie = f'hadoop.auth="{claim}&s={base64.b64encode(signature).decode()}"'
    return web.Login(ssl.create_default_context(cafile=layout.security.web_certificate), cookie)
