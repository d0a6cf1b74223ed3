# shellcheck shell=bash
# Jars from Maven Central, kept in the user's cache.

JAVA_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/tranche

# fetch_jars WHAT POM FOLDER [MAVEN_OPTION...]: fills the folder with the POM's dependencies, unless it exists.
fetch_jars() {
    local fetched

    [[ ! -d $3 ]] || return 0
    have mvn || install_packages maven || return
    say "fetching $1 with Maven into $3"
    mkdir -p "$JAVA_CACHE" && fetched=$(mktemp -d "$3.XXXXXX") || return
    if mvn --quiet --batch-mode --file "$2" -DincludeScope=runtime -DoutputDirectory="$fetched" "${@:4}" \
        org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies >&2; then
        mv -T "$fetched" "$3"
    fi
    rm -rf "$fetched"
    [[ -d $3 ]]
}
