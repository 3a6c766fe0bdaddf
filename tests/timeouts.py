"""Settings for tests that need a check to run to its end, however busy the machine is."""

from functools import partial

from sessiontck.conformance.harness.settings import Settings

# Time budgets scale with the timeout. At the default, a one-second stall exhausts some.
TIMEOUT = 10 * Settings.timeout

make_settings = partial(Settings, timeout=TIMEOUT)
