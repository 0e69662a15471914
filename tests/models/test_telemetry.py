import os
import subprocess
import sys

PROGRAM = """
import recflect
import onnxruntime
from huggingface_hub import constants
print(constants.HF_HUB_DISABLE_TELEMETRY)
"""


def test_the_libraries_keep_no_usage_reports(tmp_path):
    """With its telemetry on, ONNX Runtime leaves a device id and a queue of events in the cache folder."""
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name and "TRACK" not in name}
    environment |= {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    said = subprocess.run([sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True, check=True)
    assert said.stdout == "True\n"
    assert list(tmp_path.iterdir()) == []
