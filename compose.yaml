# simpoll on one machine, with no TLS. Only control's ports are published, and only on loopback.
# docs/deployment.md has the commands.
name: simpoll

x-simpoll: &simpoll
  image: simpoll:dev
  pull_policy: never
  restart: unless-stopped
  read_only: true
  tmpfs: ["/tmp:mode=1777"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-settings: &settings
  SIMPOLL_ALLOW_PLAINTEXT: "true"
  SIMPOLL_REDIS_URL: ${REDIS_URL:?pass --env-file the output of deploy/new-secrets}
  SIMPOLL_SERVICE_TOKEN: ${SERVICE_TOKEN:?pass --env-file the output of deploy/new-secrets}
  SIMPOLL_CONTROL: dns:///control:7700
  SIMPOLL_NSQD: nsqd:4150

services:
  control:
    <<: *simpoll
    build: .
    command: [simpoll-control]
    environment:
      <<: *settings
      SIMPOLL_GRPC_LISTEN: ":7700"
      SIMPOLL_HTTP_LISTEN: ":7701"
      SIMPOLL_POSTGRES_URL: ${POSTGRES_URL:?pass --env-file the output of deploy/new-secrets}
      SIMPOLL_ADMIN_TOKEN: ${ADMIN_TOKEN:?pass --env-file the output of deploy/new-secrets}
      SIMPOLL_SECRET_KEY: ${SECRET_KEY:?pass --env-file the output of deploy/new-secrets}
      SIMPOLL_OLD_SECRET_KEYS: ${OLD_SECRET_KEYS:-}
    ports: ["127.0.0.1:7700:7700", "127.0.0.1:7701:7701"]
    stop_grace_period: 15s
    depends_on: [redis, postgres]

  dispatcher:
    <<: *simpoll
    command: [simpoll-dispatcher]
    environment:
      <<: *settings
      SIMPOLL_HTTP_LISTEN: ":7702"
    depends_on: [control, nsqd]

  executor:
    <<: *simpoll
    command: [simpoll-executor]
    environment:
      <<: *settings
      SIMPOLL_HTTP_LISTEN: ":7703"
    stop_grace_period: 35s
    depends_on: [control, nsqd]

  nsqd:
    <<: *simpoll
    command: [nsqd, "--tcp-address=:4150", "--http-address=:4151", --data-path=/tmp, --log-level=warn]

  redis:
    image: redis:7.2
    restart: unless-stopped
    command: [--requirepass, "${REDIS_PASSWORD:?pass --env-file the output of deploy/new-secrets}", --appendonly, "yes", --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256m
    environment:
      POSTGRES_USER: simpoll
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?pass --env-file the output of deploy/new-secrets}
    volumes: ["postgres:/var/lib/postgresql/data"]

volumes:
  redis:
  postgres:
