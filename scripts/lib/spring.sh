# shellcheck shell=bash
# The Spring Batch programs in peers/spring, fetched and compiled on first use.
source "$ROOT/scripts/lib/maven.sh"

SPRING_PEER=$ROOT/peers/spring

# spring_prepare 5|6: sets SPRING_JARS and SPRING_CLASSES.
spring_prepare() {
    local sources=("$SPRING_PEER"/{common,"$1"}/*.java) compiled

    SPRING_JARS=$JAVA_CACHE/spring$1-$(md5sum <"$SPRING_PEER/pom.xml" | head -c8)
    SPRING_CLASSES=$SPRING_JARS-$(cat "${sources[@]}" | md5sum | head -c8)
    have javac || install_packages default-jdk-headless
    fetch_jars "Spring Batch $1" "$SPRING_PEER/pom.xml" "$SPRING_JARS" "-Pspring$1" || die "cannot fetch Spring Batch $1"
    [[ ! -d $SPRING_CLASSES ]] || return 0
    compiled=$(mktemp -d "$SPRING_CLASSES.XXXXXX")
    if javac -J-XX:TieredStopAtLevel=1 -nowarn -Xlint:none -XDsuppressNotes -cp "$SPRING_JARS/*" -d "$compiled" "${sources[@]}"; then
        mv -T "$compiled" "$SPRING_CLASSES" || true # someone else was quicker
    fi
    rm -rf "$compiled"
    [[ -d $SPRING_CLASSES ]] || die "cannot compile the Spring Batch $1 peer"
}

# spring_java 5|6: sets SPRING to the start of a command that runs one of the classes on TRANCHE_DB, which must
# be reached by TCP and need no password.
spring_java() {
    local host port database user

    spring_prepare "$1"
    read -r host port database user < <(psql "$TRANCHE_DB" -XAtc '\echo :HOST :PORT :DBNAME :USER')
    # shellcheck disable=SC2034 # for the caller
    SPRING=(java -cp "$SPRING_CLASSES:$SPRING_JARS/*" "-Durl=jdbc:postgresql://$host:$port/$database" "-Duser=$user"
        "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn")
}
