"""Reads answers from scanned pages, without the answer key. Requires the `scan` extra."""

import os

# onnxruntime's official builds upload telemetry unless this is set before the library loads.
# Only this package imports onnxruntime, so the assignment precedes it in every process.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
