"""image_transport's conventions for topic names."""

_COMPRESSED = ("/compressed", "/compressedDepth", "/zstd")


def is_compressed(topic: str) -> bool:
    """Whether the topic carries CompressedImage."""
    return topic.endswith(_COMPRESSED)


def base_topic(topic: str) -> str:
    """The image topic without its transport."""
    return topic.rpartition("/")[0] if is_compressed(topic) else topic


def camera_info_beside(topic: str) -> str:
    """The camera_info topic of an image topic."""
    return "".join(base_topic(topic).rpartition("/")[:2]) + "camera_info"
