"""Opening bags that hold a type whose definition the recorder did not find.

rosbag2 gives such a definition the encoding "unknown" or "", for which `rosbags` refuses the whole file.
"""

import apsw
from rosbags.interfaces import MessageDefinition
from rosbags.rosbag2 import storage_mcap

_read_mcap_definition = storage_mcap.get_msgdef


def allow_missing_definitions() -> None:
    """From now on `rosbags` reads them as it reads Humble's types, which have none."""
    storage_mcap.get_msgdef = _mcap_definition
    if _hide_missing_definitions not in apsw.connection_hooks:
        apsw.connection_hooks.append(_hide_missing_definitions)


def _mcap_definition(schema: storage_mcap.Schema | None) -> MessageDefinition:
    return _read_mcap_definition(None if schema and schema.encoding == "unknown" else schema)


def _hide_missing_definitions(connection: apsw.Connection) -> None:
    """A temporary view shadows the table of its name, and leaves the file as it is."""
    if connection.readonly("main"):
        connection.execute(
            "CREATE TEMP VIEW message_definitions AS"
            " SELECT * FROM main.message_definitions WHERE encoding NOT IN ('unknown', '')"
        )
