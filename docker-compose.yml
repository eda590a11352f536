# echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env
# docker compose up --detach --build --wait
# docker compose exec api blockmotif keys create NAME
name: blockmotif

x-blockmotif: &blockmotif
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    BLOCKMOTIF_DATABASE_URL: postgresql://blockmotif@postgres:5432/blockmotif
    BLOCKMOTIF_BROKER_URL: redis://redis:6379/0
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
  env_file:
    - path: blockmotif.env # any other settings
      required: false
  volumes: ["data:/data"]
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-often: &often
  interval: 10s
  timeout: 10s
  retries: 3
  start_period: 60s

services:
  api:
    <<: *blockmotif
    command: [blockmotif, serve, --host, 0.0.0.0, --port, "8000", --workers, "0"]
    ports: ["127.0.0.1:${API_PORT:-8000}:8000"]
    healthcheck:
      <<: *often
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/readyz', trust_env=False).raise_for_status()"]

  worker:
    <<: *blockmotif
    command: [blockmotif, worker]

  migrate:
    <<: *blockmotif
    command: [blockmotif, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: blockmotif
      POSTGRES_PASSWORD: *password
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      <<: *often
      # By TCP, because the server that sets up a new volume listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, blockmotif]

  # Holds nothing that the database cannot send again, so it needs no volume.
  redis:
    image: redis:7.2
    command: [redis-server, --save, ""]
    restart: unless-stopped
    healthcheck:
      <<: *often
      test: [CMD, redis-cli, -p, "6379", ping]

volumes:
  data:
  postgres:
