"""What the node says about itself: throttled log lines, and /diagnostics."""

import threading
import time
from collections import Counter, deque
from statistics import median

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

WINDOW = 3.0
"""Seconds that rates are taken over, that a fault is reported for, and between log lines about it."""


class Health:
    """Any thread may record; `publish` reports the last WINDOW seconds."""

    def __init__(self, node: Node, device: str) -> None:
        self._node, self._device = node, device
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 5)
        self._lock = threading.Lock()
        self._events: deque[tuple[float, str, float]] = deque(maxlen=20_000)
        self._totals = Counter[str]()
        self._faults: dict[str, tuple[float, bytes, str]] = {}
        self._logged_at: dict[str, float] = {}

    def record(self, event: str, value: float = 0.0) -> None:
        """Note that something happened, perhaps with a measurement."""
        with self._lock:
            self._events.append((time.monotonic(), event, value))
            self._totals[event] += 1

    def recent(self, event: str) -> list[float]:
        """The event's measurements within the window."""
        with self._lock:
            while self._events and self._events[0][0] < time.monotonic() - WINDOW:
                self._events.popleft()
            return [value for _, name, value in self._events if name == event]

    def error(self, kind: str, text: str) -> None:
        """Depth is not coming out, for this reason."""
        self._fault(kind, DiagnosticStatus.ERROR, text)

    def warning(self, kind: str, text: str) -> None:
        """Depth is coming out, but something else is amiss."""
        self._fault(kind, DiagnosticStatus.WARN, text)

    def publish(self, why_idle: str) -> None:
        """Send one report. If nothing has come out and no fault explains it, `why_idle` does."""
        with self._lock:
            faults = [(level, text) for at, level, text in self._faults.values() if at > time.monotonic() - WINDOW]
        usual = (DiagnosticStatus.OK, "ok") if self.recent("output") else (DiagnosticStatus.WARN, why_idle)
        level, summary = max(faults, default=usual)
        values = {f"{event} rate (Hz)": len(self.recent(event)) / WINDOW for event in ("colour", "depth", "output")}
        for name, event, unit in (
            ("latency (ms)", "output", 1000),
            ("navigation latency (ms)", "navigation", 1000),
            ("inference (ms)", "inference", 1000),
            ("filled share", "filled", 1),
        ):
            values[name] = unit * median(self.recent(event) or [float("nan")])
        values["dropped under overload"] = self._totals["dropped"]
        values["unpaired depth images"] = self._totals["depth"] - self._totals["pair"]
        values["refused frames"] = self._totals["refused"]
        status = DiagnosticStatus(
            level=level,
            name=self._node.get_fully_qualified_name(),
            message=summary.partition("\n")[0],
            hardware_id=self._device,
            values=[KeyValue(key=name, value=f"{round(value, 3):.10g}") for name, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)

    def _fault(self, kind: str, level: bytes, text: str) -> None:
        now = time.monotonic()
        with self._lock:
            self._faults[kind] = (now, level, text)
        if now - self._logged_at.get(kind, -WINDOW) >= WINDOW:
            self._logged_at[kind] = now
            self._node.get_logger().warning(text)
