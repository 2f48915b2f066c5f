sales:
  sources: [till_lines]
  compute: finance-pool
marketing:
  sources: [campaigns, clickstream]
  compute: marketing-pool
