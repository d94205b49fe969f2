# shellcheck shell=bash
# Sourced by the other scripts: installs what they need on Debian and Ubuntu, and builds.

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs those of the packages that are missing. With none missing it needs neither root nor network.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt. Going on, in the hope that it has the like of: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ "$(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null)" =~ (^| )installed ]] || missing+=("$package")
  done
  [ "${#missing[@]}" -gt 0 ] || return 0
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq >&2 || echo "Some package lists are out of date; trying with those at hand." >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

need_node_modules() {
  command -v npm >/dev/null || need_packages nodejs npm
  [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund >&2
}

# need_conda NAME PACKAGE... installs conda-forge's packages in build/tools/NAME.
need_conda() {
  local prefix=$PWD/build/tools/$1
  [ "$(cat "$prefix/packages" 2>/dev/null)" != "${*:2}" ] || return 0
  command -v micromamba >/dev/null || { echo "Install micromamba, which fetches ${*:2}." >&2; return 1; }
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "${@:2}" >&2
  echo "${*:2}" >"$prefix/packages"
}

# Unpacked, since installing its package would start a Prometheus server.
need_promtool() (
  mkdir -p build/tools && cd build/tools || exit
  ! PATH=$PWD:$PATH command -v promtool >/dev/null || exit 0
  apt-get download -qq prometheus 2>/dev/null || { as_root apt-get update -qq && apt-get download -qq prometheus; }
  dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x --strip-components=3 ./usr/bin/promtool
  rm prometheus_*.deb
)

# Prints a Python that has NumPy 2, which is the judge of expressions, and what the client needs. Debian 12's are older.
need_numpy_2() {
  local has_all='import mypy, numpy, PIL, pip, setuptools, urllib3, wheel; numpy.unstack, urllib3.BaseHTTPResponse'
  if /usr/bin/python3 -c "$has_all" 2>/dev/null; then echo /usr/bin/python3 && return; fi
  need_conda python python=3.12 'numpy>=2.1' pytest pytest-xdist jsonschema 'urllib3>=2' pillow pip setuptools mypy=1.20 &&
    echo "$PWD/build/tools/python/bin/python3"
}

need_build_packages() {
  need_packages g++ cmake ninja-build ca-certificates opencl-c-headers libcli11-dev libfast-float-dev \
    libfmt-dev libstb-dev libtomlplusplus-dev libxxhash-dev nlohmann-json3-dev
}

need_test_packages() {
  need_packages catch2 pocl-opencl-icd ocl-icd-libopencl1 oclgrind python3-pytest python3-numpy \
    python3-pytest-xdist python3-jsonschema git curl procps iproute2 netpbm
  need_promtool
  need_node_modules
}

# A compiler can take a gigabyte, and a board may have more cores than gigabytes.
build_jobs() {
  [ -z "${CMAKE_BUILD_PARALLEL_LEVEL:-}" ] || { echo "$CMAKE_BUILD_PARALLEL_LEVEL"; return; }
  awk -v cores="$(nproc)" '/^MemTotal/ { gb = int($2 / 1e6); print (gb < 1 ? 1 : gb < cores ? gb : cores) }' /proc/meminfo
}

# build TARGET [CMAKE OPTION...] builds in build/release. Standard output is left to the daemon.
build() {
  need_build_packages
  cmake --preset release "${@:2}" >&2
  cmake --build --preset release --parallel "$(build_jobs)" --target "$1" >&2
}
