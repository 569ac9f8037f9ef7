# `make .env` writes the four secrets; then `docker compose up --build`. See docs/deployment.md.

x-database: &database
  BENCHYARD_DATABASE_URL: postgresql://benchyard:${POSTGRES_PASSWORD:?run make .env}@postgres:5432/benchyard

x-worker: &worker
  command: [benchyard, worker]
  environment:
    # No Redis password: the server gives each node a login that reaches only its own queue.
    BENCHYARD_URL: http://server:8000
    BENCHYARD_TOKEN: ${BENCHYARD_JOIN_TOKEN:?run make .env}
    BENCHYARD_NODE_DIR: /var/lib/benchyard/node
    # On a shared volume, so that the two workers never measure at once.
    BENCHYARD_LOCK_FILE: /run/benchyard/machine.lock
    # URLs, with spaces between them. The sandbox needs more: see docs/repositories-node.md.
    BENCHYARD_ALLOW_REPO: ${BENCHYARD_ALLOW_REPO:-}
  healthcheck:
    test:
      - CMD-SHELL
      - cd /var/lib/benchyard/node && test ! -e lost-gpus && find heartbeat -mmin -1 | grep -q .
    interval: 30s
    start_period: 30s
  depends_on:
    server: {condition: service_healthy}
    redis: {condition: service_healthy}
  networks: [fleet]
  init: true
  restart: unless-stopped

services:
  postgres:
    image: postgres:17
    user: postgres
    environment:
      POSTGRES_USER: benchyard
      POSTGRES_DB: benchyard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make .env}
    healthcheck:
      # Over TCP: the first start answers on the socket before it is really up.
      # By its full path: the one in /usr/bin starts Perl, which would disturb a measurement.
      test: [
        CMD, /usr/lib/postgresql/17/bin/pg_isready,
        --host, 127.0.0.1, --port, "5432", --username, benchyard,
      ]
      interval: 5s
      retries: 12
    volumes: [postgres:/var/lib/postgresql/data]
    networks: [storage]
    restart: unless-stopped

  redis:
    image: redis:7
    user: redis
    # Nodes can write to their own queues, so the memory that they can take is bounded.
    command: [
      redis-server, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD:?run make .env}",
      --maxmemory, 64mb, --maxmemory-policy, allkeys-lru, --maxmemory-clients, 32mb,
      --proto-max-bulk-len, 1mb,
    ]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run make .env}
    healthcheck:
      test: [CMD-SHELL, "redis-cli -p 6379 ping | grep -q PONG"]
      interval: 5s
      retries: 12
    volumes: [redis:/data]
    networks: [fleet]
    restart: unless-stopped

  migrate:
    build: {context: ., target: cpu}
    command: [benchyard, migrate]
    environment: *database
    depends_on:
      postgres: {condition: service_healthy}
    networks: [storage]

  server:
    build: {context: ., target: cpu}
    command: [benchyard, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *database
      BENCHYARD_BROKER_URL: redis://:${REDIS_PASSWORD:?run make .env}@redis:6379/0
      BENCHYARD_ADMIN_TOKEN: ${BENCHYARD_ADMIN_TOKEN:?run make .env}
      BENCHYARD_JOIN_TOKEN: ${BENCHYARD_JOIN_TOKEN:?run make .env}
      BENCHYARD_PUBLIC_URL: ${BENCHYARD_PUBLIC_URL:-}
      BENCHYARD_OIDC_ISSUER: ${BENCHYARD_OIDC_ISSUER:-}
      BENCHYARD_OIDC_CLIENT_ID: ${BENCHYARD_OIDC_CLIENT_ID:-}
      BENCHYARD_OIDC_CLIENT_SECRET: ${BENCHYARD_OIDC_CLIENT_SECRET:-}
      BENCHYARD_OIDC_NAME: ${BENCHYARD_OIDC_NAME:-}
    healthcheck:
      # Not Python, whose start-up would disturb a measurement on this machine.
      test:
        - CMD
        - bash
        - -c
        - exec 3<>/dev/tcp/127.0.0.1/8000 && printf 'GET /healthz HTTP/1.0\r\n\r\n' >&3 && grep -q '"ok"' <&3
      interval: 10s
      retries: 6
    depends_on:
      migrate: {condition: service_completed_successfully}
      redis: {condition: service_healthy}
    ports: ["127.0.0.1:8000:8000"]
    volumes: [server:/var/lib/benchyard]
    networks: [fleet, storage]
    init: true
    restart: unless-stopped

  worker:
    <<: *worker
    build: {context: ., target: cpu}
    hostname: compose-cpu
    volumes: [worker:/var/lib/benchyard, lock:/run/benchyard]

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build: {context: ., target: gpu}
    hostname: compose-gpu
    volumes: [gpu-worker:/var/lib/benchyard, lock:/run/benchyard]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}

networks:
  fleet: {}
  storage: {internal: true}

volumes:
  postgres: {}
  redis: {}
  server: {}
  worker: {}
  gpu-worker: {}
  lock: {}
