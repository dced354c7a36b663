"""image_transport's `zstd` transport, which despite its name holds an image's rows as gzip."""

import struct
import zlib

from ntrans_ros.errors import NTransError, UnusableStreamError
from ntrans_ros.geometry.limits import check_size
from ntrans_ros.messages.images import Unpacked
from ntrans_ros.messages.protocols import CompressedImage, Pixels

_HEADER = struct.Struct("<IIBII")
_WIDEST_PIXEL = 8  # bytes
_ROW_PADDING = 4096
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


def image_from_zstd(message: CompressedImage) -> Pixels:
    """The fields of the Image that a CompressedImage holds."""
    data = bytes(message.data)
    try:
        height, width, is_bigendian, step, name_length = _HEADER.unpack_from(data)
        check_size("the zstd image", height, width, smallest=(1, 1))
        if not 0 < step <= width * _WIDEST_PIXEL + _ROW_PADDING:
            raise NTransError(f"the zstd image is damaged: it has rows of {step} bytes for {width} pixels")
        rows_start = _HEADER.size + name_length
        encoding = data[_HEADER.size : rows_start].decode("ascii")
        unpacker = zlib.decompressobj(_GZIP_OR_ZLIB)
        rows = unpacker.decompress(data[rows_start:], height * step + 1)
    except (struct.error, zlib.error, UnicodeDecodeError) as error:
        raise NTransError("the zstd image is damaged") from error
    if len(rows) > height * step:
        raise UnusableStreamError(
            f"a zstd image unpacks to more than its {width}x{height} pixels: a decompression bomb"
        )
    if not unpacker.eof:
        raise NTransError("the zstd image is cut short")
    return Unpacked(height, width, encoding, is_bigendian, step, rows)
