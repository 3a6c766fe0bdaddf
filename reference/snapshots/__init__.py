"""The snapshots contract: whole replacement, or incremental saves to rows through the bridge."""
