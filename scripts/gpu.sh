#!/usr/bin/env bash
# The work that needs a GPU: the CUDA tests, the CUDA timings, and a stretch of training.
# Usage: scripts/gpu.sh DATA OUT [NAME=VALUE ...]
# DATA may be several folders in one quoted argument. Further arguments override training settings.
set -euo pipefail
data=$1 out=$2
shift 2
mkdir -p "$out"
python -m pytest test/inference/test_engines.py test/training/test_train.py -k cuda_path | tee "$out/tests.txt"
python -m ntrans_ros bench --device cuda --sizes 640x480 1280x720 --bag | tee "$out/bench.txt"
python -m ntrans_ros train $data -o "$out/run" --config config/train-gpu.yaml --set device=cuda "$@"
