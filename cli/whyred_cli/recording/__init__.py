"""A recording is a folder that holds a stretch of CI history (docs/recordings.md)."""

from whyred_cli.recording.deliveries import Delivery
from whyred_cli.recording.folder import Recording
from whyred_cli.recording.manifest import VERSION

__all__ = ["VERSION", "Delivery", "Recording"]
