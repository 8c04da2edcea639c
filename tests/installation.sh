#!/usr/bin/env bash
# Installs the last commit as a user would, outside the checkout and with no ROOT. The demo runs
# from a wheel and from a git URL. Then each extra is installed alone, used, and removed.
set -euo pipefail

checkout=$(git rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export KOZA_CACHE=$scratch/cache

python3 -m venv venv
pip() { venv/bin/pip --disable-pip-version-check "$@"; }
git clone --quiet "$checkout" clone
pip wheel --quiet --no-deps --wheel-dir wheels ./clone
cp clone/tests/extras.py .
grep --only-matching 'torch==.*' clone/setup.cfg > constraints.txt
rm -rf clone
wheel=$(echo wheels/*.whl)

for source in "git+file://$checkout" "$wheel"; do
  pip uninstall --quiet --quiet --yes koza-hep
  pip install --quiet "$source"
  venv/bin/koza demo
done

pip freeze > plain.txt
extras=$(venv/bin/python extras.py)
for extra in $extras; do
  echo "The extra $extra"
  pip install --quiet --no-compile --constraint constraints.txt "${wheel}[$extra]"
  venv/bin/python extras.py "$extra"
  pip freeze | grep --invert-match --line-regexp --fixed-strings --file plain.txt > added.txt
  pip uninstall --quiet --yes --requirement added.txt
  pip install --quiet "$wheel"  # an extra may have replaced one of koza's own requirements
  pip freeze > plain.txt
done
