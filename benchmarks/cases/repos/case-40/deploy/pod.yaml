readinessProbe:
  httpGet: {path: /ready, port: 8080}
securityContext:
  readOnlyRootFilesystem: true
  runAsUser: 1000
