"""The alloy simulator as benchmark problems."""

composition = with_process = trade_off = None
