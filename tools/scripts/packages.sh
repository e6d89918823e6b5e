# shellcheck shell=bash disable=SC2034
# Debian 12 packages, and installing those that are missing.

BUILD_PACKAGES=(g++ clang cmake ninja-build ccache pkgconf libssh-dev libssl-dev libhwloc-dev libcli11-dev libfmt-dev
  libspdlog-dev libyaml-cpp-dev nlohmann-json3-dev libpugixml-dev libzstd-dev libcurl4-openssl-dev libre2-dev
  libcpp-httplib-dev libgraphviz-dev libzip-dev libibnetdisc-dev libibmad-dev libibumad-dev libibverbs-dev
  zlib1g-dev libarchive-dev libsqlite3-dev libxxhash-dev libicu-dev libgtest-dev libgmock-dev)
LAB_PACKAGES=(iproute2 nftables openssh-client openssh-server lldpd frr uidmap openssl)
FABRIC_LAB_PACKAGES=(redis-server jq ibsim-utils libumad2sim0 opensm infiniband-diags)
GUEST_PACKAGES=(qemu-system-x86 busybox-static kmod ibverbs-providers ibverbs-utils)
PACKAGING_PACKAGES=(dpkg-dev file)
REPORT_PACKAGES=(chromium poppler-utils fonts-dejavu-core python3-jsonschema libxml2-utils)
SLURM_PACKAGES=(slurmctld slurmd slurm-client munge)
TEST_PACKAGES=(prometheus curl sudo procps zstd xz-utils bzip2 zip netcat-openbsd man-db zsh qemu-user mstflint libyang2-tools
  "${SLURM_PACKAGES[@]}" "${GUEST_PACKAGES[@]}" "${FABRIC_LAB_PACKAGES[@]}" "${PACKAGING_PACKAGES[@]}" "${REPORT_PACKAGES[@]}")
SANITIZER_PACKAGES=(lld libclang-rt-dev jq zstd)
LINT_PACKAGES=(lld clang-format clang-tidy libclang-dev llvm-dev shellcheck git jq libopenmpi-dev)
BENCH_PACKAGES=(pdsh clustershell time "${FABRIC_LAB_PACKAGES[@]}")
declare -A PACKAGES_OF_BENCH=([scale]=zstd [heal]="curl procps" [rdma]="perftest valgrind ${GUEST_PACKAGES[*]}" [collective]="openmpi-bin libopenmpi-dev"
  [pytorch]="${SLURM_PACKAGES[*]}")

# The lab starts these daemons in its own namespaces. Debian would start them on this machine.
declare -A SERVICE_OF=([openssh-server]=ssh [lldpd]=lldpd [frr]=frr [redis-server]=redis-server [opensm]=opensm
  [slurmctld]=slurmctld [slurmd]=slurmd [munge]=munge [prometheus]=prometheus)

install_packages() {
  local package missing=() services=() root=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. It needs the like of: $*" >&2
    return
  fi
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] && continue
    missing+=("$package")
    if [[ -v SERVICE_OF[$package] && -d /run/systemd/system ]]; then services+=("${SERVICE_OF[$package]}.service"); fi
  done
  ((${#missing[@]})) || return 0

  echo "Installing with apt-get: ${missing[*]}" >&2
  if ((EUID != 0)); then
    command -v sudo >/dev/null || { echo "That needs root, and there is no sudo. Install them as root, then run this again." >&2; exit 2; }
    echo "That needs root, so it uses sudo." >&2
    root=(sudo)
  fi
  if ((${#services[@]})); then
    echo "These services will be left off: ${services[*]}" >&2
    "${root[@]}" systemctl --quiet mask --runtime "${services[@]}"
  fi
  local status=0
  "${root[@]}" apt-get -qq update >&2 &&
    "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${missing[@]}" >&2 || status=$?
  if ((${#services[@]})); then
    "${root[@]}" systemctl --quiet unmask --runtime "${services[@]}"
    "${root[@]}" systemctl --quiet disable "${services[@]}" || true
  fi
  return "$status"
}

# conda-forge's nccl.h, which the build holds the agent's own declarations to. It needs CUDA's headers beside it.
fetch_nccl_header() {
  [[ -e build/nccl/include/nccl.h ]] && return
  if [[ -e /usr/local/cuda/include/cuda_runtime.h ]] && command -v micromamba >/dev/null &&
    micromamba create -q -y -p "$PWD/build/nccl" -c conda-forge --no-deps nccl >&2; then return; fi
  echo "Skipped: holding the declarations of NCCL and CUDA to their headers, which needs micromamba and CUDA's toolkit." >&2
}

# NVIDIA's assembler, with which the tests check the agent's kernels. This version knows sm_80 to sm_120.
fetch_ptxas() {
  [[ -x build/ptxas/bin/ptxas ]] && return
  if command -v micromamba >/dev/null &&
    micromamba create -q -y -p "$PWD/build/ptxas" -c conda-forge --no-deps cuda-nvcc-tools=12.9 >&2; then return; fi
  echo "Skipped: assembling the GPU kernels, which needs micromamba for conda-forge's cuda-nvcc-tools." >&2
}

# Installs conda-forge's GCC for glibc 2.28. The arguments are a directory, the hosts' architecture and GCC's version.
fetch_compiler() {
  local directory=$1 machine=$2 version=$3
  [[ -x $directory/bin/$machine-conda-linux-gnu-g++ ]] || {
    command -v micromamba >/dev/null &&
      micromamba create -q -y -p "$PWD/$directory" -c conda-forge "gxx_linux-${machine#x86_}=$version" "sysroot_linux-${machine#x86_}=2.28" >&2
  } || return
  # It would have the agent look for libraries in this directory, on every host.
  find "$directory/lib/gcc" -name specs -exec sed -i 's/%{!static:-rpath [^}]*}//' {} +
}

# Unpacks Debian's libhwloc.a for arm64. apt gets package lists of its own, so this machine's architectures do not change.
fetch_arm64_hwloc() (
  [[ -d build/hwloc-aarch64 ]] && exit
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  mkdir -p "$work/lists/partial"
  apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "APT::Sandbox::User=$(id -un)"
    -o "Dir::State::Lists=$work/lists" -o Dir::State::Status=/dev/null -o "Dir::Cache=$work")
  # Only the download has to succeed: another vendor's repository may have nothing for arm64.
  (cd "$work" && { "${apt[@]}" update || true; } && "${apt[@]}" download libhwloc-dev) >&2 &&
    dpkg-deb -x "$work"/*.deb "$work/root" && mv "$work/root" build/hwloc-aarch64
)

fetch_agent_compilers() {
  fetch_compiler build/toolchain "$(uname -m)" 12 ||
    echo "Without micromamba there is no compiler for older hosts, so the agent needs this machine's glibc." >&2
  [[ $(uname -m) != aarch64 ]] || return 0
  { fetch_compiler build/toolchain-aarch64 aarch64 14 && fetch_arm64_hwloc; } ||
    echo "Skipped: the agent for arm64 hosts, which needs micromamba and Debian's libhwloc-dev for arm64." >&2
}

fetch_kubernetes() {
  [[ -x build/kubernetes/bin/kube-apiserver ]] && return
  if command -v micromamba >/dev/null &&
    micromamba create -q -y -p "$PWD/build/kubernetes" -c conda-forge kubernetes-server etcd >&2; then return; fi
  echo "Skipped: the tests of Kubernetes, which need micromamba for conda-forge's kube-apiserver and etcd." >&2
}

# The version is pinned because the tests read PyTorch's messages, and the lab's job calls its flight recorder.
fetch_pytorch() {
  local version=2.14.1
  compgen -G "build/pytorch/conda-meta/pytorch-cpu-$version-*.json" >/dev/null && return
  if command -v micromamba >/dev/null && rm -rf build/pytorch &&
    micromamba create -q -y -p "$PWD/build/pytorch" -c conda-forge "pytorch-cpu=$version" >&2; then return; fi
  echo "Skipped: the real PyTorch jobs, which need micromamba for conda-forge's pytorch-cpu." >&2
}
