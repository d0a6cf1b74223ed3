# From the top of the repository: docker build -f docker/Dockerfile -t tranche:0.1.0 .
FROM debian:13-slim AS build
COPY . /src
WORKDIR /src/build
RUN apt-get update \
    && apt-get install -y --no-install-recommends dpkg-dev file \
    && rm -rf /var/lib/apt/lists/* \
    && ../scripts/build \
    && cpack \
    && mv tranche_*.deb /tranche.deb

FROM debian:13-slim
COPY --from=build /tranche.deb /tmp/tranche.deb
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/tranche.deb ca-certificates tini \
    && rm -rf /var/lib/apt/lists/* /tmp/tranche.deb \
    && useradd --uid 10001 --home-dir /data --no-create-home --shell /usr/sbin/nologin tranche \
    && install -d -o tranche -g tranche /data
ENV TRANCHE_JOBS=/etc/tranche/jobs TRANCHE_DATA=/data
WORKDIR /data
USER 10001:10001
ENTRYPOINT ["tini", "--", "tranche"]
CMD ["worker"]
