"""`python -m ntrans_ros`, the same as `ntrans`."""

import sys

from ntrans_ros.cli import main

sys.exit(main())
