#!/usr/bin/env bash
# Checks that installing needs no compiler on any supported platform. Needs uv.
# pip takes a package's newest version even if that has no wheel, so the unrestricted resolution
# must equal the wheels-only one.
set -euo pipefail
requirements=${1:-pyproject.toml}
export MACOSX_DEPLOYMENT_TARGET=13.0

resolve() {
    uv pip compile --quiet --no-header --no-annotate "$requirements" "$@"
}

status=0
for platform in x86_64-pc-windows-msvc {aarch64,x86_64}-apple-darwin {aarch64,x86_64}-manylinux_2_28; do
    for version in 3.11 3.12 3.13 3.14; do
        target=(--python-platform "$platform" --python-version "$version")
        # Snakemake's connection-pool has no wheel, but is pure Python.
        wheels=$(resolve "${target[@]}" --only-binary :all: --no-binary connection-pool)
        newest=$(resolve "${target[@]}")
        if [[ $platform == aarch64-apple-darwin ]]; then
            # uv leaves platform_release empty, so it cannot apply the bound on av for macOS 13.
            wheels=$(grep -v '^av==' <<<"$wheels")
            newest=$(grep -v '^av==' <<<"$newest")
        fi
        if diff <(echo "$wheels") <(echo "$newest"); then
            echo "$platform $version: ok"
        else
            echo "$platform $version: the versions marked > have no wheel"
            status=1
        fi
    done
done
exit $status
