"""The built-in tasks. Each defines its dynamics, measures, scene and replay. No task imports a learner."""
