"""Methods that optimize a policy directly: PIPE, policy gradient and an evolution strategy."""
