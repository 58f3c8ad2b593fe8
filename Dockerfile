# docker build -t order-proxy .
# The base may be Debian 12 or 13. --target practice-legacy gives an image of the practice legacy.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS build
WORKDIR /source
COPY scripts/install-packages scripts/packages.txt scripts/
RUN scripts/install-packages build package
COPY . .
RUN scripts/package && cmake --build build --target practice-legacy && strip build/practice-legacy

# The .deb knows which libraries the program needs. The practice legacy needs no others.
FROM ${BASE} AS runtime
COPY --from=build /source/build/order-proxy_*.deb /tmp/
RUN groupadd --gid 10001 order-proxy \
 && useradd --uid 10001 --gid 10001 --no-create-home --shell /usr/sbin/nologin order-proxy \
 && apt-get -qq update \
 && DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends /tmp/order-proxy_*.deb \
 && apt-get clean && rm -rf /tmp/order-proxy_*.deb /var/lib/apt/lists/*
# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001

FROM runtime AS practice-legacy
COPY --from=build /source/build/practice-legacy /usr/local/bin/
EXPOSE 8081
ENTRYPOINT ["practice-legacy", "--host", "0.0.0.0"]

FROM runtime
# The default ledger, orders.db, is thus on the volume, for `serve` and for the `ledger` commands.
WORKDIR /var/lib/order-proxy
VOLUME /var/lib/order-proxy
# The ledger's mark goes to /dev/shm, which Docker empties when it restarts a container. docs/deploying.md
# says how to keep the mark through a crash.
ENV ORDER_PROXY_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["order-proxy"]
CMD ["serve"]
