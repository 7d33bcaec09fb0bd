#!/bin/sh
# Installs the npm packages of web/, unless those of its lock file are there.
#
#   web_packages.sh             fails if it cannot
#   web_packages.sh optional    then only says that the build will have no console
set -eu
cd "$(dirname "$0")/../web"

is_installed() {
    cmp -s package-lock.json node_modules/.installed
}

# Without a network, it should give up soon.
install() {
    command -v npm >/dev/null &&
        npm ci --ignore-scripts --no-audit --no-fund --loglevel=error --prefer-offline \
            --fetch-retries=1 --fetch-retry-mintimeout=1000 --fetch-timeout=30000 &&
        cp package-lock.json node_modules/.installed
}

# A build and the linters may both come here at once.
exec 9<package-lock.json
flock 9

if is_installed || install; then
    exit 0
fi
rm -f node_modules/.installed
echo "The console needs Node 18 or later, npm, and the packages that npm fetches." >&2
if [ "${1-}" != optional ]; then
    exit 1
fi
echo "Weir is built without it. 'make demo' installs what is missing." >&2
