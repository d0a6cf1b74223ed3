# shellcheck shell=bash
# MinIO for the tests of object storage. Debian has no package of it, so it comes from conda-forge.

MINIO_HOME=${XDG_CACHE_HOME:-$HOME/.cache}/tranche/minio

minio_fetch() {
    [[ ! -x $MINIO_HOME/bin/minio ]] || return 0
    have micromamba || return
    say "installing minio-server with micromamba into $MINIO_HOME"
    micromamba create --yes --quiet --prefix "$MINIO_HOME" --channel conda-forge minio-server >&2
}

# Exports TRANCHE_TEST_MINIO, the program's path, if it can be had.
minio_for_tests() {
    if [[ -n ${TRANCHE_TEST_MINIO:-} ]] || minio_fetch; then
        export TRANCHE_TEST_MINIO=${TRANCHE_TEST_MINIO:-$MINIO_HOME/bin/minio}
    elif [[ ${CI:-} == true ]]; then
        die "MinIO could not be had; it needs micromamba on the PATH, and conda-forge"
    else
        say "without MinIO the tests of object storage are skipped; install micromamba, or set TRANCHE_TEST_MINIO"
    fi
}
