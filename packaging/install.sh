#!/bin/sh
# Installs under $DESTDIR$PREFIX, or removes what was installed there.
#
#   install.sh install BUILD_FOLDER
#   install.sh uninstall
#
# The prefix keeps the list of its files, so removing them needs no build, and works after a move.
set -eu
umask 022

fail() {
    printf 'error: %s\n' "$1" >&2
    exit 1
}

# Not every shell expands the tilde of PREFIX=~/folder.
absolute() {
    case $1 in
    \~ | \~/*) realpath --canonicalize-missing --no-symlinks -- "$HOME${1#\~}" ;;
    *) realpath --canonicalize-missing --no-symlinks -- "$1" ;;
    esac
}

# Reads paths below the prefix. Folders that other programs may share are left, even if empty.
remove_files() {
    while IFS= read -r file; do
        rm -f -- "$root/$file"
        folder=${file%/*}
        while is_own_folder "$folder" && rmdir -- "$root/$folder" 2>/dev/null; do
            folder=${folder%/*}
        done
    done
}

is_own_folder() {
    case $1 in
    */weir | */weir/*) return 0 ;;
    *) return 1 ;;
    esac
}

is_listed() {
    case :$2: in
    *:"$1":*) return 0 ;;
    *) return 1 ;;
    esac
}

check_access() {
    existing=$root/
    while [ ! -e "$existing" ]; do
        existing=$(dirname -- "$existing")
    done
    [ -w "$existing" ] || fail "$existing is not writable: use sudo, or PREFIX=~/.local"
}

install_files() {
    DESTDIR=$destdir cmake --install "$build" --prefix "$prefix/"
    files=$(
        while IFS= read -r file || [ -n "$file" ]; do
            printf '%s\n' "${file#"$prefix"/}"
        done <"$build/install_manifest.txt"
    )
    # If it were root's, it would stop a later install by the owner of the build.
    rm "$build/install_manifest.txt"

    # What only an earlier version had.
    if [ -f "$root/$manifest" ]; then
        grep -vxF -e "$files" -e "$manifest" "$root/$manifest" | remove_files
    fi
    mkdir -p "$root/${manifest%/*}"
    printf '%s\n' "$files" "$manifest" >"$root/$manifest"
}

update_loader() {
    case $root in
    /usr | /usr/local) [ "$(id -u)" -ne 0 ] || PATH=$PATH:/sbin ldconfig ;;
    esac
}

advise() {
    pc_file=$(grep '/weir\.pc$' "$root/$manifest")
    pc_folder=$prefix/${pc_file%/*}
    searched=$(pkg-config --variable pc_path pkg-config 2>/dev/null || true)

    printf 'Weir is installed in %s\n' "${prefix:-/}"
    if ! is_listed "$prefix/bin" "$PATH"; then
        printf '  to run it:            export PATH="%s:%s"\n' "$prefix/bin" "\$PATH"
    fi
    if ! is_listed "$pc_folder" "${PKG_CONFIG_PATH-}:$searched"; then
        printf '  to build against it:  export PKG_CONFIG_PATH="%s"\n' "$pc_folder"
    fi
}

[ -n "${PREFIX-}" ] || fail "PREFIX is empty: name a folder, such as /usr/local"
prefix=$(absolute "$PREFIX")
prefix=${prefix%/}
destdir=${DESTDIR:+$(absolute "$DESTDIR")}
root=${destdir%/}$prefix
manifest=share/weir/installed-files

case $root in
*[\;\\]*) fail "CMake cannot install in $root: choose a path with no semicolon or backslash" ;;
esac

case $1 in
install)
    build=$2
    check_access
    install_files
    update_loader
    [ -n "$destdir" ] || advise
    ;;
uninstall)
    [ -f "$root/$manifest" ] || fail "make install has put nothing in $root/: give the same PREFIX"
    check_access
    remove_files <"$root/$manifest"
    update_loader
    printf 'Weir is removed from %s\n' "${root:-/}"
    ;;
*)
    fail "there is no action called $1"
    ;;
esac
