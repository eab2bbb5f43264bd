FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/simulacra UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy UV_PYTHON_DOWNLOADS=never
# "--extra voice" adds the local speech models' packages.
ARG EXTRAS=""
WORKDIR /source
# The packages first, so that a change to the source does not install them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project $EXTRAS
COPY . .
RUN uv sync --frozen --no-dev --no-editable $EXTRAS

FROM python:3.11-slim-bookworm
# git for imports from a repository, curl for the health check.
RUN apt-get update \
    && apt-get install -y --no-install-recommends curl git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home simulacra \
    && install -d -o simulacra -g simulacra -m 700 /workspace /cache
COPY --from=build /opt/simulacra /opt/simulacra
ENV PATH=/opt/simulacra/bin:$PATH SIMULACRA_HOME=/workspace SIMULACRA_CACHE=/cache PYTHONUNBUFFERED=1
USER simulacra
WORKDIR /home/simulacra
EXPOSE 8000
CMD ["simulacra", "web", "--bind", "0.0.0.0:8000"]
