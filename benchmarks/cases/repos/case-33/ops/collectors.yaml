replicas: 3
route_by: trace_id
decision_wait_seconds: 60
longest_request_seconds: 30
