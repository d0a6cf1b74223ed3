# PostgreSQL, Kafka and two workers that serve examples/people. For a trial: one broker, and no TLS.
#
#     export POSTGRES_PASSWORD=$(openssl rand -hex 16) TRANCHE_HTTP_TOKEN=$(openssl rand -hex 16)
#     docker compose -f docker/compose.yaml up -d --scale worker=3
#     docker compose -f docker/compose.yaml exec worker tranche submit import-people --wait
name: tranche

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a password of your choice}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ../examples/people/schema.sql:/docker-entrypoint-initdb.d/people.sql:ro
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1]
      interval: 2s
      retries: 30

  kafka:
    image: apache/kafka:4.1.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes:
      - kafka:/var/lib/kafka/data

  # A worker waits for its servers by itself.
  worker:
    image: tranche:0.1.0
    build:
      context: ..
      dockerfile: docker/Dockerfile
    depends_on: [postgres, kafka]
    deploy:
      replicas: 2
    restart: unless-stopped
    stop_grace_period: 60s
    environment:
      TRANCHE_DB: host=postgres user=postgres
      PGPASSWORD: ${POSTGRES_PASSWORD}
      TRANCHE_BROKERS: kafka:9092
      TRANCHE_HTTP: 0.0.0.0:8080
      TRANCHE_HTTP_TOKEN: ${TRANCHE_HTTP_TOKEN:?set it to a token of your choice}
    # Each worker gets a free port; `docker compose port worker 8080` names one.
    ports: ["127.0.0.1::8080"]
    volumes:
      - ../examples/people:/etc/tranche/jobs:ro
      - data:/data
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]

volumes:
  postgres:
  kafka:
  data:
