"""Run by Core's Python. The stock entry point, less two integrations that would call home."""

import sys

from homeassistant import __main__, bootstrap

bootstrap.DEFAULT_INTEGRATIONS -= {"analytics", "marketplace"}
sys.exit(__main__.main())
