#!/usr/bin/env bash
# Installs the last commit as a user would, from a wheel and from a git URL, and runs the demo
# outside the checkout, with no extra and no ROOT.
set -euo pipefail

checkout=$(git rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export KOZA_CACHE=$scratch/cache

python3 -m venv venv
git clone --quiet "$checkout" clone
venv/bin/pip wheel --quiet --no-deps --wheel-dir wheels ./clone
rm -rf clone
for source in wheels/*.whl "git+file://$checkout"; do
  venv/bin/pip install --quiet "$source"
  venv/bin/koza demo
  venv/bin/pip uninstall --quiet --yes koza-hep
done
