"""Hosts on this machine: their namespaces, links and disks. Making them needs root."""
