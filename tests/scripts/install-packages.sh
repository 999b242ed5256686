#!/usr/bin/env bash
# Installs the Debian packages that are missing; with --linters or --fuzzer, also those of `make lint` or
# `make fuzz`; with --promtool, also that program, which the tests need.
set -euo pipefail

wanted=(pkg-config libglib2.0-dev libzmq3-dev libczmq-dev libmsgpack-dev libmongoc-dev libfyaml-dev
    libsodium-dev libintelrdfpmath-dev libpcre2-dev liblua5.4-dev zlib1g-dev libxxhash-dev libcmocka-dev tzdata
    libmicrohttpd-dev iproute2 openssl dpkg-dev groff-base curl)
promtool=
case "$*" in
'') ;;
--linters) wanted+=(clang-22 clang-format-22 clang-tidy-22 shellcheck checkstyle) ;;
--fuzzer) wanted+=(clang-22 libclang-rt-22-dev llvm-22) ;;
--promtool)
    # with-mongod.sh puts this folder on the PATH.
    folder=${XDG_CACHE_HOME:-$HOME/.cache}/chunkline/bin
    PATH=$PATH:$folder command -v promtool >/dev/null || promtool=$folder/promtool
    ;;
*)
    echo "usage: $0 [--linters | --fuzzer | --promtool]" >&2
    exit 2
    ;;
esac

if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. The build needs the equivalents of: ${wanted[*]}" \
        ${promtool:+promtool} >&2
    exit 0
fi

# dpkg-query fails when it has never heard of one of the names.
known=$(dpkg-query --show --showformat='${Package} ${db:Status-Status}\n' "${wanted[@]}" 2>/dev/null || true)
missing=()
for package in "${wanted[@]}"; do
    grep -qxF "$package installed" <<<"$known" || missing+=("$package")
done
[[ ${#missing[@]} -gt 0 || -n $promtool ]] || exit 0

echo Installing "${missing[@]}" ${promtool:+promtool} >&2
apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
        echo "There is no sudo. As root, run: apt-get install" "${missing[@]}" ${promtool:+prometheus} >&2
        exit 1
    fi
    apt=(sudo "${apt[@]}")
fi
"${apt[@]}" update
"${apt[@]}" install --yes --no-install-recommends "${missing[@]}"

# Installing its package would start a Prometheus server, so the one program is unpacked instead.
if [[ -n $promtool ]]; then
    mkdir -p "$folder"
    scratch=$(mktemp -d -p "$folder")
    trap 'rm -rf "$scratch"' EXIT
    (cd "$scratch" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download prometheus)
    dpkg-deb --fsys-tarfile "$scratch"/*.deb | tar -x -C "$scratch" ./usr/bin/promtool
    mv "$scratch/usr/bin/promtool" "$promtool"
fi
