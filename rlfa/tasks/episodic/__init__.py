"""Single-player tasks that are trained episode by episode.

- `loop`: the compiled episode loop, and the `World` protocol that it steps.
- `encoding`: observations as a learner's inputs.
- `simple_world`: a `World` from dynamics that are written for one state at a time.
- `episodes`: runs a batch through the loop.
- `task`, `simple`: the base classes `EpisodicTask`, `EncodedTask` and `SimpleTask`.

The first three hold the kernels. They do not import `rlfa.training`, so that an edit there recompiles nothing.
"""
