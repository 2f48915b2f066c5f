FROM golang:1.23 AS full
COPY . /src
RUN cd /src && CGO_ENABLED=0 go build -o /router .
ENTRYPOINT ["/router"]

FROM scratch AS minimal
COPY --from=full /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=full /router /router
ENTRYPOINT ["/router"]
