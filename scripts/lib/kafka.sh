# shellcheck shell=bash
# A private one-node Apache Kafka in $STATE/kafka, or else librdkafka's built-in broker.
source "$ROOT/scripts/lib/maven.sh"

KAFKA=$STATE/kafka
POM=$ROOT/scripts/kafka/pom.xml
JARS=$JAVA_CACHE/kafka-$(md5sum <"$POM" | head -c8)
JAVA=(java -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -cp "$JARS/*"
    -Dorg.slf4j.simpleLogger.defaultLogLevel=warn -Dorg.slf4j.simpleLogger.showDateTime=true
    -Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info)

kafka_fetch_jars() {
    have java || install_packages default-jre-headless || return
    fetch_jars "Apache Kafka" "$POM" "$JARS"
}

kafka_address() {
    echo "127.0.0.1:$(port_in "$KAFKA/$1.port")"
}

# Prints the broker's settings for a listener with TLS and SASL, and leaves a client's in secure.properties.
kafka_secure_listener() {
    local password

    install_packages openssl
    password=$(openssl rand -hex 16)
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 -subj /CN=127.0.0.1 \
        -addext subjectAltName=IP:127.0.0.1 -keyout "$KAFKA/key.pem" -out "$KAFKA/ca.pem" 2>/dev/null
    cat "$KAFKA/ca.pem" >>"$KAFKA/key.pem"
    cat >"$KAFKA/secure.properties" <<END
bootstrap.servers=$(kafka_address secure)
security.protocol=SASL_SSL
ssl.ca.location=$KAFKA/ca.pem
sasl.mechanism=PLAIN
sasl.username=tranche
sasl.password=$password
END
    cat <<END
ssl.keystore.type=PEM
ssl.keystore.location=$KAFKA/key.pem
sasl.enabled.mechanisms=PLAIN
listener.name.sasl_ssl.plain.sasl.jaas.config=\\
    org.apache.kafka.common.security.plain.PlainLoginModule required user_tranche="$password";
END
}

kafka_new_cluster_id() {
    head -c16 /dev/urandom | basenc --base64url | tr -d =
}

# kafka_format CLUSTER_ID
kafka_format() {
    "${JAVA[@]}" kafka.tools.StorageTool format --config "$KAFKA/server.properties" --cluster-id="$1" \
        >"$KAFKA/log" 2>&1 || die "Kafka could not format its storage: $(tail "$KAFKA/log")"
}

kafka_create() {
    local listeners

    listeners=PLAINTEXT://$(kafka_address plain),CONTROLLER://$(kafka_address controller)
    [[ -z $SECURE ]] || listeners+=,SASL_SSL://$(kafka_address secure)
    {
        cat "$ROOT/scripts/kafka/server.properties"
        echo "listeners=$listeners"
        echo "controller.quorum.voters=1@$(kafka_address controller)"
        echo "log.dirs=$KAFKA/data"
        [[ -z $SECURE ]] || kafka_secure_listener
    } >"$KAFKA/server.properties"
    kafka_format "$(kafka_new_cluster_id)"
}

# The folder is on the broker's command line, so a process that merely inherited its id is left alone.
kafka_running() {
    [[ -s $KAFKA/pid ]] && grep -qsF "$KAFKA/" "/proc/$(<"$KAFKA/pid")/cmdline"
}

kafka_gone() {
    ! kafka_running
}

kafka_logged() {
    grep -q "$1" "$KAFKA/log" || {
        kill -0 "$(<"$KAFKA/pid")" 2>/dev/null || die "Kafka did not start: $(tail -n30 "$KAFKA/log")"
        return 1
    }
}

# kafka_launch READY COMMAND...: starts a broker and waits for READY to show in its log.
kafka_launch() {
    : >"$KAFKA/log"
    setsid "${@:2}" </dev/null >>"$KAFKA/log" 2>&1 &
    echo $! >"$KAFKA/pid"
    await 180 kafka_logged "$1" || die "Kafka is still not ready: $(tail -n30 "$KAFKA/log")"
}

kafka_start_real() {
    [[ -d $KAFKA/data ]] || kafka_create
    kafka_launch "Kafka Server started" "${JAVA[@]}" kafka.Kafka "$KAFKA/server.properties"
    kafka_address plain >"$KAFKA/address"
}

# Any client of librdkafka can host its broker; this one waits on a topic that nobody writes.
kafka_start_embedded() {
    say "using librdkafka's built-in broker, which keeps only a few megabytes, in memory"
    [[ -z $SECURE ]] || die "the built-in broker has no TLS"
    have kcat || install_packages kcat
    echo "test.mock.num.brokers=1" >"$KAFKA/embedded.properties"
    kafka_launch "replaced with" kcat -C -F "$KAFKA/embedded.properties" -b 127.0.0.1 -t idle
    grep -om1 '127\.0\.0\.1:[0-9]*' "$KAFKA/log" >"$KAFKA/address"
}

kafka_start() {
    [[ -d $KAFKA ]] || mkdir -m700 "$KAFKA"
    if [[ -n $EMBEDDED ]]; then
        kafka_start_embedded
    elif kafka_fetch_jars; then
        kafka_start_real
    else
        [[ ${CI:-} != true ]] || die "Apache Kafka's jars cannot be had"
        say "Apache Kafka's jars cannot be had"
        kafka_start_embedded
    fi
}

kafka_up() {
    kafka_running || kafka_start
    echo "export TRANCHE_BROKERS='$(<"$KAFKA/address")'"
}

kafka_crash() {
    if kafka_running; then
        kill -KILL "$(<"$KAFKA/pid")"
        await 60 kafka_gone
    fi
}

kafka_down() {
    kafka_crash
    rm -rf "$KAFKA"
}
