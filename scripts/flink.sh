#!/bin/sh
# Puts a Flink that the tests and the benchmarks can start in a folder, unless one is there.
#
#   flink.sh FOLDER [optional]
#
# It comes from conda-forge, which packs Flink's jars and its scripts apart. With `optional`, a
# machine without micromamba is no error.
set -eu

home=$1
if ls "$home"/lib/flink-dist-*.jar >/dev/null 2>&1; then
    exit 0
fi
if [ -e "$home" ]; then
    echo "$home is not Flink's folder: it has no lib/flink-dist jar" >&2
    exit 1
fi
if ! command -v micromamba >/dev/null; then
    echo "Flink 2.2 is missing. Unpack it and name its folder in FLINK_HOME, or install" >&2
    echo "micromamba, with which it is then fetched." >&2
    [ "${2-}" = optional ]
    exit
fi

echo "Installing Flink in $home with micromamba."
mkdir -p "$(dirname "$home")"
work=$(mktemp -d "$home.XXXXXX")
trap 'rm -rf "$work"' EXIT

# Installs a package without its Python, and prints the folder that it has of Flink.
fetch() {
    micromamba create --yes --quiet --no-deps --override-channels --channel conda-forge \
        --prefix "$(realpath "$work")/$1" "$1=$2" >&2
    find "$work/$1" -type d -name pyflink -prune | head -n 1
}

jars=$(fetch apache-flink-libraries 2.2.0)
scripts=$(fetch apache-flink 2.1.0)
mkdir "$work/home" "$work/home/log" "$work/home/plugins"
cp -R "$scripts/bin" "$scripts/conf" "$jars/bin" "$jars/lib" "$jars/opt" "$work/home"
mv "$work/home" "$home"
