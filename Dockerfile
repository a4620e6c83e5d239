FROM python:3.11-slim AS build
RUN python -m venv /opt/crowdspan
WORKDIR /source
COPY requirements.txt ./
RUN /opt/crowdspan/bin/pip install --no-cache-dir --requirement requirements.txt
COPY . ./
ARG EXTRAS=""
RUN /opt/crowdspan/bin/pip install --no-cache-dir --constraint requirements.txt ".$EXTRAS"

FROM python:3.11-slim
RUN useradd --create-home --uid 10001 crowdspan && install -d -o crowdspan -m 700 /data
COPY --from=build /opt/crowdspan /opt/crowdspan
ENV PATH=/opt/crowdspan/bin:$PATH CROWDSPAN_DATA_DIR=/data HF_HOME=/data/models PYTHONUNBUFFERED=1
USER crowdspan
WORKDIR /home/crowdspan
VOLUME /data
EXPOSE 8000
CMD ["crowdspan", "run", "--host", "0.0.0.0"]
