FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/paxcast UV_PYTHON_DOWNLOADS=never
WORKDIR /src
# Dependencies first, so that a change to the code does not install them again.
COPY pyproject.toml uv.lock README.md ./
RUN uv sync --locked --no-dev --no-install-project
COPY app app
COPY models models
COPY migrations migrations
RUN uv sync --locked --no-dev --no-editable

FROM python:3.12-slim
# The data folder belongs to the user, so that a volume mounted on it does too.
RUN useradd --create-home --uid 10001 paxcast \
    && runuser -u paxcast -- mkdir -p -m 700 /home/paxcast/.local/share/paxcast
COPY --from=build /opt/paxcast /opt/paxcast
ENV PATH=/opt/paxcast/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/paxcast
EXPOSE 8000
ENTRYPOINT ["paxcast"]
CMD ["serve", "--host", "0.0.0.0"]
