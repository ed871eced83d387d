"""Reads overrides and YAML files. It is the only package that imports Hydra and OmegaConf."""
