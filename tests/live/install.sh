#!/usr/bin/env bash
# llama.cpp's server and a 135M-parameter chat model, inside .tools/live.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=.tools/live

if [ ! -x $tools/bin/llama-server ]; then
    command -v micromamba >/dev/null || { echo "This test installs its server with micromamba, which is not on the PATH." >&2; exit 1; }
    micromamba create --quiet --yes --prefix "$PWD/$tools" --channel conda-forge llama.cpp
fi
if [ ! -f $tools/tiny.gguf ]; then
    .venv/bin/uv pip install --quiet --python .venv/bin/python --constraints constraints.txt gguf ml-dtypes
    .venv/bin/python tests/live/convert.py HuggingFaceTB/SmolLM2-135M-Instruct $tools/tiny.part
    mv $tools/tiny.part $tools/tiny.gguf
fi
