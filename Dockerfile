# One image holds the CLI, the three services and NSQ:
#   docker build --build-arg VERSION=v1.2.3 --tag simpoll:v1.2.3 .

FROM --platform=$BUILDPLATFORM node:22 AS console
WORKDIR /src/console
COPY console/package.json console/package-lock.json console/.npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY console ./
RUN npm run build

FROM --platform=$BUILDPLATFORM golang:1.26 AS programs
ARG TARGETOS TARGETARCH
ENV CGO_ENABLED=0 GOWORK=off GOOS=$TARGETOS GOARCH=$TARGETARCH
WORKDIR /src
COPY tools/nsq tools/nsq
RUN go build -C tools/nsq -trimpath -ldflags '-s -w' -o /out/usr/bin/ tool
COPY go.mod go.sum ./
RUN go mod download
COPY . .
COPY --from=console /src/console/static/app console/static/app
ARG VERSION=dev
RUN go build -trimpath -ldflags "-s -w -X github.com/simpoll/simpoll/libs/daemon.Version=$VERSION" -o /out/usr/bin/ ./cmd/...
RUN install -d -m 1777 /out/tmp && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /out/etc/ssl/certs/ca-certificates.crt

FROM scratch
COPY --from=programs /out /
ENV PATH=/usr/bin
USER 65532:65532
CMD ["simpoll", "--help"]
