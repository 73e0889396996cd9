# An image for `brine agent`. It has not been built, or run on a cluster.
# From the top of the repository: docker build -f ci/agents/Dockerfile -t brine .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /brine ./cmd/brine

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /brine /brine
# Keys for a master that brine did not start are kept here, so mount a volume that the user can write to.
ENV BRINE_CACHE_DIR=/cache
USER 65532:65532
ENTRYPOINT ["/brine"]
CMD ["agent"]
