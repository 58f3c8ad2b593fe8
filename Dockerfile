# docker build -t order-proxy .
# The base must be Debian 12. --target practice-legacy gives an image of the practice legacy.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS build
WORKDIR /source
COPY scripts/install-packages scripts/packages.txt scripts/
RUN scripts/install-packages build
COPY . .
RUN cmake --preset release -DBUILD_TESTING=OFF \
 && cmake --build build --parallel "$(nproc)" --target order-proxy practice-legacy \
 && strip build/order-proxy build/practice-legacy

FROM ${BASE} AS runtime
COPY scripts/install-packages scripts/packages.txt /tmp/setup/
RUN /tmp/setup/install-packages runtime \
 && apt-get clean && rm -rf /tmp/setup /var/lib/apt/lists/* \
 && groupadd --gid 10001 order-proxy \
 && useradd --uid 10001 --gid 10001 --no-create-home --shell /usr/sbin/nologin order-proxy \
 && install -d -o order-proxy -g order-proxy -m 0700 /var/lib/order-proxy
# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001

FROM runtime AS practice-legacy
COPY --from=build /source/build/practice-legacy /usr/local/bin/
EXPOSE 8081
ENTRYPOINT ["practice-legacy", "--host", "0.0.0.0"]

FROM runtime
COPY --from=build /source/build/order-proxy /usr/local/bin/
# Fails the build if [runtime] in scripts/packages.txt lacks a library.
RUN order-proxy --version
# The default ledger, orders.db, is thus on the volume, for `serve` and for the `ledger` commands.
WORKDIR /var/lib/order-proxy
VOLUME /var/lib/order-proxy
# The ledger's mark goes to /dev/shm, which Docker empties when it restarts a container. docs/deploying.md
# says how to keep the mark through a crash.
ENV ORDER_PROXY_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["order-proxy"]
CMD ["serve"]
