# Build from the project's root: docker build -f deploy/Dockerfile .
#
# The last stage is the image for production: the five services and the command. The stage
# "sandbox" adds what compose/compose.yaml needs to run the whole system on one machine.

FROM debian:12-slim AS build
COPY compose/lib/tools.sh /src/compose/lib/
COPY compose/packages.txt /src/compose/
RUN bash -c 'source /src/compose/lib/tools.sh && install_packages build'
COPY . /src
RUN bash -c 'source /src/compose/lib/tools.sh && build release'

FROM debian:12-slim AS runtime
COPY compose/lib/tools.sh /opt/stowage/compose/lib/
COPY compose/packages.txt /opt/stowage/compose/
RUN bash -c 'source /opt/stowage/compose/lib/tools.sh && install_packages image' && \
    rm -rf /var/lib/apt/lists/*
COPY --from=build /src/build/release/bin/ /usr/local/bin/

FROM mambaorg/micromamba:2 AS control-plane
COPY compose/lib/tools.sh /src/compose/lib/
COPY compose/packages.txt /src/compose/
USER root
ENV XDG_CACHE_HOME=/opt/cache
RUN bash -c 'source /src/compose/lib/tools.sh && install_control_plane'

FROM runtime AS sandbox
RUN bash -c 'source /opt/stowage/compose/lib/tools.sh && install_packages run'
COPY --from=control-plane /opt/cache/ /opt/cache/
COPY compose/ /opt/stowage/compose/
COPY deploy/ /opt/stowage/deploy/
ENV XDG_CACHE_HOME=/opt/cache BIN_DIR=/usr/local/bin
ENTRYPOINT ["/opt/stowage/compose/start"]

FROM runtime AS stowage
RUN rm /usr/local/bin/stowage-sandbox*
USER 65532:65532
CMD ["stowage", "--help"]
