# {notice}
# {usage}

FROM rust:{rust_version}-bookworm AS build
WORKDIR /build
COPY . .
RUN cargo build --release --target-dir /target{cargo_flags}

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /target/release/{package} /usr/local/bin/{package}
ENV TOOLSMITH_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/{package}"]
