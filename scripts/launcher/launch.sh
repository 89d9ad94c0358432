#!/bin/sh
# Runs one command of the launcher package. Python is the one package it cannot install itself.
set -eu

if ! command -v python3 >/dev/null; then
  if ! command -v apt-get >/dev/null; then
    echo "error: install Python 3.10 or later, then run this again" >&2
    exit 1
  fi
  install='apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y python3'
  if [ "$(id -u)" = 0 ]; then sh -c "$install"; else sudo sh -c "$install"; fi </dev/null >&2
fi

scripts=$(cd "$(dirname "$0")/.." && pwd)
PYTHONSAFEPATH=1 PYTHONPATH=$scripts exec python3 -m launcher "$@"
