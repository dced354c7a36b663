"""MobileNetV4-conv-small (Qin et al., 2024) down to stride 16, laid out to take ImageNet weights in order."""

from torch import Tensor, nn

from ntrans_ros.model.layers import conv_norm

CHANNELS = (32, 32, 64, 96)
_CEILING = 6.0  # unbounded, these blocks amplify unfamiliar textures a hundredfold, and overflow float16


class _InvertedBottleneck(nn.Module):
    def __init__(self, inputs: int, hidden: int, outputs: int, *, first: int = 0, middle: int = 0, stride: int = 1):
        """`first` and `middle` are the kernels of the two optional depthwise convolutions."""
        super().__init__()
        self.keeps_shape = stride == 1 and inputs == outputs
        self.layers = nn.Sequential(
            *([conv_norm(inputs, inputs, first, groups=inputs, relu=False)] if first else []),
            conv_norm(inputs, hidden, ceiling=_CEILING),
            *([conv_norm(hidden, hidden, middle, stride=stride, groups=hidden, ceiling=_CEILING)] if middle else []),
            conv_norm(hidden, outputs, relu=False),
        )

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = self.layers(features)
        return features + result if self.keeps_shape else result


class ColourEncoder(nn.Module):
    """Features at strides 2, 4, 8 and 16."""

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList(
            [
                conv_norm(3, 32, 3, stride=2),
                nn.Sequential(conv_norm(32, 32, 3, stride=2), conv_norm(32, 32)),
                nn.Sequential(conv_norm(32, 96, 3, stride=2), conv_norm(96, 64)),
                nn.Sequential(
                    _InvertedBottleneck(64, 192, 96, first=5, middle=5, stride=2),
                    *(_InvertedBottleneck(96, 192, 96, middle=3) for _ in range(4)),
                    _InvertedBottleneck(96, 384, 96, first=3),
                ),
            ]
        )

    def forward(self, colour: Tensor) -> list[Tensor]:
        features = [colour]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[1:]
