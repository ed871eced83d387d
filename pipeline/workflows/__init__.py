"""The operations that users call: reproduce, publish, tune, load, evaluate, maintenance, and the notebook API."""
