#!/usr/bin/env bash
# Installs the autograder. Gradescope runs this on the bundle, and the Dockerfile runs it too.
set -euo pipefail
cd /autograder/source

apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends python3-venv libseccomp2
rm -rf /var/lib/apt/lists/*

# Student code runs as another user. It can read the libraries in /opt/grader, but nothing
# under /autograder, where the grader, the solutions and the results are.
umask 022
python3 -m venv /opt/grader
/opt/grader/bin/pip install --no-cache-dir -r requirements.txt
chmod 700 /autograder /autograder/source

assignment=$(basename "$(dirname tests/*/assignment.toml)")
if [ -f "tests/$assignment/requirements.txt" ]; then
    /opt/grader/bin/pip install --no-cache-dir -r "tests/$assignment/requirements.txt"
fi
/opt/grader/bin/python -m compileall -q grader
export XDG_CACHE_HOME=$PWD/cache
/opt/grader/bin/python -c "import matplotlib.font_manager"  # lists the fonts, once for all workers
/opt/grader/bin/python -m grader prepare "$assignment"
