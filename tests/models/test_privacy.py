import os
import subprocess
import sys


def test_the_local_models_runtime_keeps_no_telemetry(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "CI"))}
    code = "import sourcebook.models.encoder, onnxruntime; onnxruntime.get_available_providers()"
    subprocess.run(
        [sys.executable, "-c", code], env=environment | {"XDG_CACHE_HOME": str(tmp_path)}, check=True
    )
    assert list(tmp_path.iterdir()) == []
