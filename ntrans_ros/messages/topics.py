"""image_transport's conventions for topic names."""

_COMPRESSED = ("/compressed", "/compressedDepth")


def is_compressed(topic: str) -> bool:
    """Whether the topic carries CompressedImage."""
    return topic.endswith(_COMPRESSED)


def camera_info_beside(topic: str) -> str:
    """The camera_info topic of an image topic."""
    image = topic.rpartition("/")[0] if is_compressed(topic) else topic
    return "".join(image.rpartition("/")[:2]) + "camera_info"
