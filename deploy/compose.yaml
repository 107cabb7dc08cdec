# Reads HYDRA_BASE_URL and POSTGRES_PASSWORD, and any other setting, from .env beside this file.
name: hydra-console

x-console: &console
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file: .env
  environment:
    DATABASE_URL: postgresql://hydra:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/hydra
    REDIS_URL: redis://redis/0
    HYDRA_BASE_URL: ${HYDRA_BASE_URL:?set it in deploy/.env}
    HYDRA_LOG_FORMAT: json
    # A proxy on the host reaches the published port from the network's gateway.
    HYDRA_TRUSTED_PROXIES: ${HYDRA_TRUSTED_PROXIES:-172.30.80.1}
    # Only the database's own container needs it by this name.
    POSTGRES_PASSWORD: ""
  volumes:
    - keys:/var/lib/hydra-console-keys
    # Folders of the host, if they are set: projects' repositories, and a key with known_hosts.
    - ${REPOSITORIES_FOLDER:-repositories}:/srv/repositories
    - ${SSH_FOLDER:-ssh}:/var/lib/hydra-console/.ssh:ro
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  web:
    <<: *console
    command: [web, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/readyz")
      interval: 10s
      start_period: 60s
  worker:
    <<: *console
    command: [worker, --queue, default]
  auditor:
    <<: *console
    command: [worker, --queue, audits]
  scheduler:
    <<: *console
    command: [scheduler]
    volumes: [] # it signs nothing

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: hydra
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hydra]
      interval: 5s
      retries: 12
    restart: unless-stopped
  redis:
    image: redis:7
    command: [redis-server, --save, ""] # it only wakes workers, so nothing in it need last
    restart: unless-stopped

networks:
  default:
    ipam:
      config:
        - subnet: 172.30.80.0/24
          gateway: 172.30.80.1

volumes:
  database:
  keys:
  repositories:
  ssh:
