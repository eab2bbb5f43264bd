# Simulacra on a shared server. Copy deploy/example.env to .env, fill it in, and see docs/deployment.md.
name: simulacra

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-simulacra: &simulacra
  <<: *service
  build:
    context: .
    args:
      EXTRAS: ${EXTRAS:-}
  init: true
  env_file: .env
  environment:
    DATABASE_URL: postgresql://simulacra:${POSTGRES_PASSWORD:?Set it in .env}@postgres:5432/simulacra
    REDIS_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@redis:6379/0
    SIMULACRA_BASE_URL: ${SIMULACRA_BASE_URL:?Set it in .env}
    SIMULACRA_LOG_FORMAT: ${SIMULACRA_LOG_FORMAT:-json}
    SIMULACRA_LOG_LEVEL: ${SIMULACRA_LOG_LEVEL:-info}
    SIMULACRA_HEARTBEAT_FILE: /tmp/heartbeat
    WEB_CONCURRENCY: ${WEB_CONCURRENCY:-2}
  volumes:
    - workspace:/workspace
    - cache:/cache
  stop_grace_period: 30s
  depends_on:
    migrate:
      condition: service_completed_successfully

x-worker: &worker
  <<: *simulacra
  healthcheck:
    # A worker touches the file each minute, so long as it reaches the database and Redis.
    test: ["CMD-SHELL", 'find "$$SIMULACRA_HEARTBEAT_FILE" -mmin -3 | grep -q .']
    interval: 15s
    start_period: 1m

services:
  migrate:
    <<: *simulacra
    command: ["simulacra", "migrate"]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_healthy

  web:
    <<: *simulacra
    command: ["simulacra", "web", "--bind", "0.0.0.0:8000"]
    healthcheck:
      test: ["CMD", "curl", "--fail", "--silent", "--noproxy", "127.0.0.1", "http://127.0.0.1:8000/health"]
      interval: 15s
      timeout: 10s
      start_period: 1m

  worker:
    <<: *worker
    command: ["simulacra", "worker", "work"]
    deploy:
      replicas: ${WORKERS:-2}

  chat:
    <<: *worker
    command: ["simulacra", "worker", "chat"]
    deploy:
      replicas: ${CHAT_WORKERS:-1}

  proxy:
    <<: *service
    image: nginx:1.28
    ports:
      - "${HTTP_PORT:-80}:80"
      - "${HTTPS_PORT:-443}:443"
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro
      - ${TLS_CERTIFICATE:?Set it in .env}:/etc/nginx/tls/certificate.pem:ro
      - ${TLS_KEY:?Set it in .env}:/etc/nginx/tls/key.pem:ro
    healthcheck:
      test: ["CMD", "curl", "--fail", "--silent", "--noproxy", "127.0.0.1", "http://127.0.0.1:80/health"]
      interval: 15s
      timeout: 10s
    depends_on:
      web:
        condition: service_healthy
        # nginx looks up the address of `web` only when it starts.
        restart: true

  postgres:
    <<: *service
    image: pgvector/pgvector:pg18
    # The last three keep what participants said out of logs, from which it could not be erased.
    command:
      - postgres
      - --max_connections=200
      - --work_mem=32MB
      - --jit=off
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
      - --wal_recycle=off
    environment:
      POSTGRES_USER: simulacra
      POSTGRES_DB: simulacra
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C --locale-provider=builtin --builtin-locale=C.UTF-8
    shm_size: 1gb
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP, on which the image's first, temporary server does not listen.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--port=5432", "--username=simulacra"]
      interval: 5s
      start_period: 1m

  redis:
    <<: *service
    image: redis:8
    # It saves nothing: jobs live in PostgreSQL.
    command: ["redis-server", "--save", "", "--requirepass", "${REDIS_PASSWORD:?Set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in .env}
    healthcheck:
      test: ["CMD-SHELL", "redis-cli -p 6379 ping | grep -q PONG"]
      interval: 5s

  ollama:
    <<: *service
    image: ollama/ollama:0.24.0
    profiles: [local-model]
    environment:
      OLLAMA_CONTEXT_LENGTH: ${SIMULACRA_MODEL_CONTEXT:-8192}
      OLLAMA_NO_CLOUD: "1"
    volumes:
      - models:/root/.ollama
    healthcheck:
      test: ["CMD", "ollama", "list"]
      interval: 15s

volumes:
  workspace:
  cache:
  postgres:
  models:
