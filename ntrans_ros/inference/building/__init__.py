"""Making the CPU's graphs from a weights file. This needs torch and onnx; running them does not."""
