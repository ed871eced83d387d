"""The tasks as environments for other libraries, over the kernels that the studies use. See docs/environments.md."""
