"""The sysstat tools, which share their banner, clock and column names."""
