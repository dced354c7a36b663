"""ImageNet weights for the colour encoder, for training from scratch."""

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

from ntrans_ros.model.colour_encoder import ColourEncoder

_REPOSITORY = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
_LAYERS = [
    *(f"blocks.{stage}.{block}" for stage in (0, 1) for block in (0, 1)),
    *(f"blocks.2.{block}.{part}" for block in range(6) for part in ("dw_start", "pw_exp", "dw_mid", "pw_proj")),
]
_NORM = ("weight", "bias", "running_mean", "running_var", "num_batches_tracked")


def load_imagenet_weights(encoder: ColourEncoder) -> None:
    """Download timm's weights, and copy them in: both networks list their tensors in the same order."""
    source = load_file(hf_hub_download(_REPOSITORY, "model.safetensors"))
    names = ["conv_stem.weight", *(f"bn1.{field}" for field in _NORM)]
    for layer in _LAYERS:
        names += [f"{layer}.conv.weight", *(f"{layer}.{norm}.{field}" for norm in ("bn", "bn1") for field in _NORM)]
    tensors = [source[name] for name in names if name in source]
    encoder.load_state_dict(dict(zip(encoder.state_dict(), tensors, strict=True)))
