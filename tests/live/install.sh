#!/usr/bin/env bash
# llama.cpp's server and two chat models, of 135M and 1.7B parameters, inside .tools/live.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=.tools/live

if [ ! -x $tools/bin/llama-server ]; then
    command -v micromamba >/dev/null || { echo "This test installs its server with micromamba, which is not on the PATH." >&2; exit 1; }
    micromamba create --quiet --yes --prefix "$PWD/$tools" --channel conda-forge llama.cpp
fi
for size in 135M 1.7B; do
    if [ ! -f $tools/$size.gguf ]; then
        .venv/bin/uv pip install --quiet --python .venv/bin/python --constraints constraints.txt gguf ml-dtypes
        .venv/bin/python tests/live/convert.py HuggingFaceTB/SmolLM2-$size-Instruct $tools/$size.part
        mv $tools/$size.part $tools/$size.gguf
    fi
done
