#!/usr/bin/env bash
# Checks that kernels give the same bits on 64-bit Arm as on this machine, under emulation.
# Needs Debian with qemu-user, micromamba, and rlfa's environment with the extra `test`. Usage: arm.sh FOLDER [LEARNER...]
set -euo pipefail
root=$(realpath -m "$1")
shift
cd "$(dirname "$0")/../.."

if [ ! -e "$root/ready" ]; then
    # Debian's C library and conda-forge's Python for Arm are unpacked into the folder.
    # The machine's own packages are not touched.
    mkdir -p "$root"/apt/{lists,archives}/partial
    touch "$root/apt/status"
    apt=(apt-get -qq -y -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
        -o Dir::State="$root/apt" -o Dir::State::status="$root/apt/status" -o Dir::Cache="$root/apt"
        -o Debug::NoLocking=true)
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends libstdc++6
    for package in "$root"/apt/archives/*.deb; do dpkg -x "$package" "$root"; done
    version=$(<.python-version)
    micromamba create -q -y -p "$root/python" --platform linux-aarch64 -c conda-forge "python=$version"
    libraries=$(python -c 'from importlib.metadata import version
print(*(f"{name}=={version(name)}" for name in ("numba", "numpy", "pydantic", "filelock", "platformdirs", "pillow", "greenlet")))')
    # shellcheck disable=SC2086
    python -m uv pip install -q --target "$root/libraries" --python-platform aarch64-manylinux_2_28 \
        --python-version "$version" $libraries
    touch "$root/ready"
fi

orders=$(python tests/platforms/fingerprints.py orders "$@")
here=$(python tests/platforms/fingerprints.py <<<"$orders")
there=$(PYTHONPATH=$PWD:$root/libraries qemu-aarch64 -cpu neoverse-n1 -L "$root" "$root/python/bin/python3" \
    tests/platforms/fingerprints.py <<<"$orders")
diff <(echo "$here") <(echo "$there")
echo "$there"
echo "The same bits on Arm"
