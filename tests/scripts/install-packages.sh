#!/usr/bin/env bash
# Installs the Debian packages that are missing; with --linters or --fuzzer, also those of `make lint` or
# `make fuzz`.
set -euo pipefail

wanted=(pkg-config libglib2.0-dev libzmq3-dev libczmq-dev libmsgpack-dev libmongoc-dev libfyaml-dev
    libsodium-dev libintelrdfpmath-dev libpcre2-dev liblua5.4-dev zlib1g-dev libxxhash-dev libcmocka-dev tzdata
    libmicrohttpd-dev iproute2 openssl dpkg-dev groff-base)
case "$*" in
'') ;;
--linters) wanted+=(clang-22 clang-format-22 clang-tidy-22 shellcheck) ;;
--fuzzer) wanted+=(clang-22 libclang-rt-22-dev llvm-22) ;;
*)
    echo "usage: $0 [--linters | --fuzzer]" >&2
    exit 2
    ;;
esac

if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. The build needs the equivalents of: ${wanted[*]}" >&2
    exit 0
fi

# dpkg-query fails when it has never heard of one of the names.
known=$(dpkg-query --show --showformat='${Package} ${db:Status-Status}\n' "${wanted[@]}" 2>/dev/null || true)
missing=()
for package in "${wanted[@]}"; do
    grep -qxF "$package installed" <<<"$known" || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

echo "Installing ${missing[*]}" >&2
apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
        echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
        exit 1
    fi
    apt=(sudo "${apt[@]}")
fi
"${apt[@]}" update
"${apt[@]}" install --yes --no-install-recommends "${missing[@]}"
