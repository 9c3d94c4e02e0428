"""The browser under Panel's own server: panel serve apps/dashboard.py --args SOURCE [SOURCE ...]"""

import sys

from dataloupe.server.page import dashboard

dashboard(sys.argv[1:]).servable()
