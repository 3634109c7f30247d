#!/usr/bin/env bash
# ./run.sh [snakemake arguments]   runs the recipe; with none, a toy on the bundled sample
# ./run.sh test [pytest arguments] runs the linters and the tests
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
venv=$root/.venv

# Installs the package with the given extras, unless it has since pyproject.toml last changed.
install() {
    local stamp=$venv/installed$1
    cmp -s "$root/pyproject.toml" "$stamp" && return
    if [[ ! -x $venv/bin/pip ]]; then
        "${PYTHON:-python3}" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
            echo "speakrate needs Python 3.11 or later. Set PYTHON to one." >&2
            exit 1
        }
        "${PYTHON:-python3}" -m venv "$venv"
    fi
    echo "Installing into $venv ..." >&2
    "$venv/bin/pip" install --quiet --no-compile --editable "$root$1"
    cp "$root/pyproject.toml" "$stamp"
}

export PATH=$venv/bin:$PATH
# Packages are compiled on first use. Many containers forbid that, and then every job starts slowly.
unset PYTHONDONTWRITEBYTECODE
if [[ ${1:-} == test ]]; then
    install "[test]"
    cd "$root"
    ruff check .
    ruff format --check .
    snakefmt --check Snakefile steps
    lint-imports
    mypy
    # One worker more than CI has cores, since the test on Slurm mostly waits.
    exec pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder "${@:2}"
fi
install "[recipe]"
if (($#)); then
    exec snakemake --snakefile "$root/Snakefile" "$@"
fi
echo "Training and scoring on the bundled sample; this takes a minute or two ..." >&2
snakemake --snakefile "$root/Snakefile" --quiet rules progress host reason >/dev/null
cat results/all/results.md
