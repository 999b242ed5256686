#!/usr/bin/env bash
# Runs a command with a private MongoDB replica set in TEST_MONGO_URI, and MongoDB's tools on the PATH.
# With --install, only installs MongoDB if it is missing.
set -euo pipefail

programs=(mongod mongos mongodump mongorestore mongoimport mongoexport)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/chunkline

all_on_path() {
    hash "${programs[@]}" 2>/dev/null
}

# The cache's bin links to MongoDB's programs alone, so the rest of the environment stays off the PATH.
install_from_conda_forge() {
    local installer
    installer=$(type -P micromamba mamba conda | head -n 1) || true
    if [[ -z $installer ]]; then
        cat >&2 <<END
These must be on the PATH: ${programs[*]}. Debian does not package them. Either
  - install micromamba, mamba or conda, and run this again: it takes them from conda-forge; or
  - install MongoDB Community Server 8 and the MongoDB Database Tools
    (the packages mongodb-org-server, mongodb-org-mongos and mongodb-database-tools).
END
        exit 1
    fi
    echo "Installing MongoDB from conda-forge into $cache" >&2
    rm -rf "$cache/mongodb"
    "$installer" create --yes --quiet --prefix "$cache/mongodb" --override-channels --channel conda-forge \
        'mongodb>=8' mongo-tools >&2
    mkdir -p "$cache/bin"
    ln -sf "$cache"/mongodb/bin/mongo* "$cache/bin"
}

export PATH=$PATH:$cache/bin
if ! all_on_path; then
    mkdir -p "$cache"
    (
        flock 9 # another checkout may be installing just now
        all_on_path || install_from_conda_forge
    ) 9>"$cache/lock"
fi
[[ ${1:-} != --install ]] || exit 0

root=$(realpath "$(dirname "$0")/../..")
runner=${BUILD:-build}/tests/tools/with_mongod
runner_path=$(cd "$root" && realpath -m "$runner")
# The lanes of a test run all come here at once.
[[ -x $runner_path ]] || flock "$root/Makefile" make -s -C "$root" -j"$(nproc)" "$runner" >&2
exec "$runner_path" "$@"
