#!/usr/bin/env bash
# Gradescope runs this once, as root, as it builds the image.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")"
[ -d course ] || cd /autograder/source

apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq ca-certificates libseccomp2 python3-venv

# Ubuntu 22.04 has Python 3.10, and 3.11 only as a release candidate, and the pins in
# requirements.txt are for the instructor's minor version. conda-forge has every release.
installer=$(mktemp -d)
/usr/bin/python3 -m venv "$installer"
"$installer/bin/pip" install --quiet --no-cache-dir py-rattler==0.30.2
"$installer/bin/python" - "$(cat python-version.txt)" "$(dirname "$PWD")/python" <<'END'
import asyncio
import sys

import rattler


async def install_python(version, prefix):
    platform_packages = rattler.VirtualPackage.detect()
    specs = [f"python {version}.*"]
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=platform_packages)
    await rattler.install(records, prefix, show_progress=False)


asyncio.run(install_python(*sys.argv[1:]))
END
rm -r "$installer"

../python/bin/python -m venv ../venv
../venv/bin/pip install --quiet --no-cache-dir --requirement requirements.txt
../venv/bin/python -m compileall -q lib
chmod -R go= course lib/rnnref

# Fail the image's build, and not every submission, if the autograder cannot be imported.
PYTHONPATH=lib ../venv/bin/python -P -c 'import pyseccomp, rnncourse.distribution.gradescope.autograder'
../venv/bin/python --version
