# Set POSTGRES_PASSWORD and PAXCAST_ADMIN_KEY, in the environment or in .env, then: docker compose up --build
name: paxcast

x-paxcast: &paxcast
  build: .
  init: true
  stop_grace_period: 40s

x-database: &database
  PAXCAST_DATABASE_URL: postgresql://paxcast@postgres/paxcast
  PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD} # apart from the URL, so that any character will do

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: paxcast
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=paxcast]
      interval: 5s
      retries: 20

  migrate:
    <<: *paxcast
    command: [migrate]
    environment: *database
    depends_on:
      postgres: { condition: service_healthy }

  api:
    <<: *paxcast
    command: [serve, --host, 0.0.0.0, --no-worker]
    restart: unless-stopped
    environment:
      <<: *database
      PAXCAST_ADMIN_KEY: ${PAXCAST_ADMIN_KEY:?set PAXCAST_ADMIN_KEY}
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      migrate: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 20s

  worker:
    <<: *paxcast
    command: [worker]
    restart: unless-stopped
    environment: *database
    depends_on:
      migrate: { condition: service_completed_successfully }

volumes:
  postgres:
