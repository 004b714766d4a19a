# SPDX-License-Identifier: GPL-3.0-or-later
"""The federation across hosts, on Flower."""

import os

# Flower reads these as it loads, here and in the processes that it starts.
os.environ |= {"FLWR_TELEMETRY_ENABLED": "0", "FLWR_DISABLE_UPDATE_CHECK": "1"}
# Its parts talk to each other over loopback, which must not go through a user's proxy.
os.environ["no_proxy"] = "127.0.0.1," + os.getenv("no_proxy", os.getenv("NO_PROXY", ""))
