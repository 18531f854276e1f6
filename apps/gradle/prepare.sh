# Maven Central has no Gradle. Without micromamba, the one on the PATH is used.
if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --no-deps --prefix "$PWD/conda" --channel conda-forge gradle=9.3.1
fi
