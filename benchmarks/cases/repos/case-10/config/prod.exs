import Config

config :desk, Desk.Repo, hostname: "desk-db-1", pool_size: 30, timeout: 15_000
config :desk, Desk.Replica, hostname: "desk-db-2", pool_size: 10, read_only: true
