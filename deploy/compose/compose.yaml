# The proxy in front of the practice legacy, to try it out. docs/deploying.md has the commands.
name: order-proxy

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  legacy:
    <<: *confined
    build:
      context: ../..
      target: practice-legacy
    command: [--slow, "0.2", --slow-for, 5s]
    # Docker empties a tmpfs volume once no running container has it. This keeps it while the proxy restarts.
    volumes:
      - mark:/run/order-proxy:ro

  proxy:
    <<: *confined
    build: ../..
    depends_on: [legacy]
    environment:
      ORDER_PROXY_LEGACY_URL: http://legacy:8081/v1/service/order
      ORDER_PROXY_LOOKUP_URL: http://legacy:8081/v1/service/order/{reference}
      ORDER_PROXY_REFERENCE: /orderRef
      ORDER_PROXY_DEADLINE: 2s
      ORDER_PROXY_SETTLE: 15s
      ORDER_PROXY_ADMIN_LISTEN: 0.0.0.0:9090
      ORDER_PROXY_ADMIN_TOKEN: ${ORDER_PROXY_ADMIN_TOKEN:?export one, such as the output of openssl rand -hex 32}
      RUNTIME_DIRECTORY: /run/order-proxy
    ports:
      - 127.0.0.1:8080:8080
      - 127.0.0.1:9090:9090
    volumes:
      - ledger:/var/lib/order-proxy
      - mark:/run/order-proxy
    restart: unless-stopped
    # Above --drain. Compose would wait only 10 s.
    stop_grace_period: 60s

volumes:
  ledger:
  # In memory, so that it does not go back in time with the ledger.
  mark:
    driver_opts: {type: tmpfs, device: tmpfs, o: "size=1m,uid=10001,mode=0700"}
