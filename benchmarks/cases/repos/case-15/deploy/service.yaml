name: sign-in
replicas: 6
cpu: 8
memory: 4Gi
