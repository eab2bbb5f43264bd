# shellcheck shell=sh
# Sourced by the scripts beside it, with $root set: finds or gets uv, and installs the locked packages into $bin.

fail() {
    echo "$*" >&2
    exit 1
}

find_uv() {
    for uv in "$(command -v uv || true)" "$root/.tools/bin/uv"; do
        if [ -x "$uv" ] && "$uv" --version >/dev/null 2>&1; then
            return 0
        fi
    done
    return 1
}

uv_from_pip() {
    # Debian's Python may have pip without venv, or venv without pip.
    python3 -m pip install --quiet --upgrade --target "$root/.tools" uv ||
        { python3 -m venv --clear "$root/.tools" && "$root/.tools/bin/python" -m pip install --quiet uv; }
}

uv_from_its_installer() {
    installer=https://astral.sh/uv/install.sh
    { curl -LsSf "$installer" || wget -qO- "$installer"; } | UV_UNMANAGED_INSTALL="$root/.tools/bin" sh
}

get_uv() {
    echo "Getting uv, which installs Simulacra's packages, into $root/.tools…" >&2
    attempts=$(uv_from_pip 2>&1) && find_uv && return 0
    attempts="$attempts
$(uv_from_its_installer 2>&1)" && find_uv && return 0
    echo "$attempts" >&2
    fail "Could not get uv. Check the network, or install it (https://docs.astral.sh/uv/) and try again."
}

# Arguments go to `uv sync`. --inexact leaves alone what else is installed, such as the tools for development.
install_packages() {
    find_uv || get_uv
    bin="$root/.venv/bin"
    [ -x "$bin/simulacra" ] || echo "Installing Simulacra's packages into $root/.venv (first start only)…" >&2
    (unset VIRTUAL_ENV UV_PROJECT_ENVIRONMENT && "$uv" sync --quiet --project "$root" --frozen --inexact "$@" >&2) ||
        fail "Could not install Simulacra's packages into $root/.venv. Check the network and the disk, and try again."
}

# Without its bytecode cache, each process spends seconds compiling the same libraries again.
unset PYTHONDONTWRITEBYTECODE
