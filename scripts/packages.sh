#!/bin/sh
# The Debian packages that each group of make targets needs.
#
#   packages.sh report GROUP...    says which are missing
#   packages.sh install GROUP...   says so, and installs them
set -eu

# Names a package for a command that is often installed in some other way.
unless_found() {
    command -v "$1" >/dev/null || echo "$2"
}

packages_of() {
    case $1 in
    build)
        echo make gcc g++ libc6-dev binutils cmake ninja-build
        echo libdragonbox-dev libfast-float-dev libutf8proc-dev libxxhash-dev
        echo libpcre2-dev libmd-dev libpcap-dev zlib1g-dev libzstd-dev tzdata
        echo libuv1-dev libssl-dev libedit-dev node-llhttp
        echo libpq-dev librdkafka-dev libmosquitto-dev libnats-dev libcurl4-openssl-dev
        ;;
    console)
        unless_found node nodejs
        unless_found npm npm
        ;;
    deb)
        packages_of console
        echo dpkg-dev file
        ;;
    python)
        echo python3 libpython3-dev
        ;;
    flink)
        echo python3
        unless_found javac default-jdk-headless
        ;;
    peers)
        echo postgresql-15 mosquitto mosquitto-clients nats-server kcat
        ;;
    test)
        packages_of python
        echo python3-venv python3-pip
        packages_of deb
        echo pkgconf groff-base
        echo python3 libcmocka-dev libmd-dev libsqlite3-dev tcpdump openssl curl
        echo clang lld libclang-rt-dev
        echo libpq-dev postgresql-client-15 python3-psycopg libpostgresql-jdbc-java
        packages_of peers
        unless_found chromium chromium
        unless_found javac default-jdk-headless
        ;;
    bench)
        packages_of python
        packages_of peers
        packages_of console
        unless_found chromium chromium
        echo python3 libpq-dev
        unless_found javac default-jdk-headless
        ;;
    lint)
        packages_of test
        echo clang-format clang-tidy flake8 mypy
        ;;
    *)
        echo "packages.sh: there is no group called $1" >&2
        exit 2
        ;;
    esac
}

is_installed() {
    dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then
        "$@"
    else
        sudo "$@"
    fi
}

action=$1
shift
needed=$(for group in "$@"; do packages_of "$group"; done | tr " " "\n" | sort -u)

if ! command -v apt-get >/dev/null; then
    if [ "$action" = report ]; then
        echo "Weir needs what Debian calls:" $needed >&2
    fi
    exit 0
fi

missing=
for package in $needed; do
    is_installed "$package" || missing="$missing $package"
done

if [ -z "$missing" ]; then
    exit 0
fi
if [ "$action" = report ]; then
    echo "These packages are missing:$missing" >&2
    echo "'make demo' installs them, and so does: sudo apt-get install$missing" >&2
    exit 0
fi

echo "Installing the missing packages:$missing"
as_root apt-get update --quiet
as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install --quiet --yes --no-install-recommends $missing
