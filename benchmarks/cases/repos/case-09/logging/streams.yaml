streams:
  gateway:
    retention_days: 400
    fields: [time, tenant, user_id, method, path, status]
    export: none
  app:
    retention_days: 14
    fields: [time, level, message]
    export: none
