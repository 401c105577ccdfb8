#!/usr/bin/env bash
# Postgres, Redis, and Aegra with sourcebook on Python 3.12, all inside .tools/cluster.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=.tools/cluster

if [ ! -x $tools/bin/postgres ]; then
    command -v micromamba >/dev/null || { echo "This test installs its servers with micromamba, which is not on the PATH." >&2; exit 1; }
    micromamba create --quiet --yes --prefix "$PWD/$tools" --channel conda-forge python=3.12 postgresql redis-server
fi
.venv/bin/uv pip install --quiet --python $tools/bin/python --reinstall-package sourcebook . --requirements deploy/requirements.txt
