production:
  primary:
    host: orders-db-1
    pool: 40
  reading:
    host: orders-db-2  # physical streaming standby of orders-db-1
    replica: true
    variables:
      statement_timeout: 5s
