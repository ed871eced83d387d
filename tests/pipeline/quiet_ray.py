"""The `ray` command, without the part of its API server that tries cloud metadata addresses and Ray's statistics."""

from ray._private import node, services
from ray.scripts.scripts import main

start_process, start_api_server = services.start_ray_process, node.Node.start_api_server


def start_process_with_job_modules(command, kind, **options):
    only = ["--modules-to-load=JobHead,NodeHead"] if kind == "dashboard" else []
    return start_process([*command, *only], kind, **options)


def start_api_server_if_requested(self, *, include_dashboard, **options):
    if include_dashboard:
        start_api_server(self, include_dashboard=True, **options)


if __name__ == "__main__":
    services.start_ray_process, node.Node.start_api_server = (
        start_process_with_job_modules,
        start_api_server_if_requested,
    )
    main()
