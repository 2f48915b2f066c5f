FROM debian:stable-slim
RUN apt-get update && apt-get install -y ffmpeg perl
COPY dist/tools/ /opt/tools/
COPY dist/worker /usr/local/bin/worker
ENTRYPOINT ["worker"]
