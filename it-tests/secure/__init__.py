"""Tests on one shared cluster with Kerberos, block tokens, encryption and TLS."""
