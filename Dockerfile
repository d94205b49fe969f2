# docs/install/docker.md says how to build and run this.
ARG BASE=debian:bookworm-slim
ARG MICROMAMBA=mambaorg/micromamba:2

FROM ${BASE} AS build
WORKDIR /src
COPY scripts/common.sh scripts/
RUN bash -c '. scripts/common.sh && need_build_packages'
COPY . .
ARG CMAKE_BUILD_PARALLEL_LEVEL
# An httplib.h beside this file saves fetching it.
RUN if [ -f httplib.h ]; then export HTTPLIB_DIR=/src; fi \
 && bash -ec '. scripts/common.sh; build clserve' \
 && cmake --install build/release --prefix /out --strip

FROM ${BASE} AS runtime
# With none, the driver comes from the host, as NVIDIA's and Mali's do.
ARG DRIVER=pocl
# For `sanitize`. Set it empty for a smaller image.
ARG SANITIZER=oclgrind
RUN case "$DRIVER" in \
      pocl | intel | mesa) packages="$DRIVER-opencl-icd" ;; \
      none) packages="libdrm2 libstdc++6" ;; \
      *) echo "DRIVER must be pocl, intel, mesa or none." >&2; exit 1 ;; \
    esac \
 && apt-get update -qq \
 && if [ "$DRIVER" = intel ] && ! apt-get install --simulate $packages >/dev/null 2>&1; then \
      echo "This BASE has no $packages. Use DRIVER=mesa, and run with RUSTICL_ENABLE=iris." >&2; exit 1; \
    fi \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends ocl-icd-libopencl1 $packages $SANITIZER \
 && apt-get clean && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 8642 --home-dir /data --no-create-home --shell /usr/sbin/nologin clserve \
 && install -d -o clserve -g clserve /data
COPY --from=build /out /usr/local
ENV CLSERVE_HOST=0.0.0.0 CLSERVE_PORT=8642 CLSERVE_DATA_DIR=/data \
    XDG_CACHE_HOME=/data/cache XDG_STATE_HOME=/data/state \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility NVIDIA_VISIBLE_DEVICES=all
USER 8642:8642
VOLUME /data
EXPOSE 8642
HEALTHCHECK --start-period=60s CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/$CLSERVE_PORT && printf 'GET /readyz HTTP/1.0\\r\\nHost: localhost\\r\\n\\r\\n' >&3 && head -n 1 <&3 | grep ' 200 '"]
ENTRYPOINT ["clserve"]

# Debian's PoCL has neither the remote driver nor its server, pocld.
FROM ${MICROMAMBA} AS pocl-remote
USER root
RUN micromamba create --yes --quiet --prefix /opt/pocl --channel conda-forge pocl-cpu=6.0 pocl-remote=6.0

FROM runtime AS remote
# PoCL links each kernel with the system's linker.
USER root
RUN apt-get update -qq && apt-get install -y -qq --no-install-recommends binutils \
 && apt-get clean && rm -rf /var/lib/apt/lists/*
USER 8642:8642
COPY --from=pocl-remote /opt/pocl /opt/pocl
ENV OCL_ICD_VENDORS=/opt/pocl/etc/OpenCL/vendors PATH=$PATH:/opt/pocl/bin

FROM runtime
