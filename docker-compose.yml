# Crowdspan on PostgreSQL, Redis and Celery. See docs/deployment.md.
name: crowdspan

x-crowdspan: &crowdspan
  build: .
  init: true
  restart: unless-stopped
  env_file:
    - path: .env
      required: false
  environment:
    CROWDSPAN_URL: ${CROWDSPAN_URL:-http://localhost:8000}
    DATABASE_URL: postgres://crowdspan:${POSTGRES_PASSWORD:?choose one and put it in .env}@postgres/crowdspan
    REDIS_URL: redis://redis/0
  volumes:
    - data:/data
  depends_on:
    web: # it migrates the database
      condition: service_healthy

services:
  web:
    <<: *crowdspan
    command: crowdspan run --host 0.0.0.0 --no-worker
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_healthy
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/')"]
      interval: 10s
      start_period: 2m

  worker:
    <<: *crowdspan
    command: celery --app worker.app worker --concurrency 4
    healthcheck:
      test: [CMD-SHELL, "celery --app worker.app inspect ping --destination celery@$$(hostname)"]
      interval: 1m
      timeout: 30s

  beat:
    <<: *crowdspan
    command: celery --app worker.app worker --queues sweep --concurrency 1 --beat --scheduler celery.beat:Scheduler

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: crowdspan
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose one and put it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, crowdspan]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # jobs are kept in PostgreSQL; Redis only delivers them
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  postgres:
