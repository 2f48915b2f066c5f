- name: error-rate
  source: metrics server
  when: errors / requests > 0.01
- name: latency
  source: metrics server
  when: p95_ms > 800
