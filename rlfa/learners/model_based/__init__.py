"""World models, and the agents that plan with them."""
