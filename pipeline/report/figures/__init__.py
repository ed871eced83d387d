"""The report's figures. They are drawn without pyplot, so they need no display and share no state."""
