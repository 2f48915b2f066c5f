- name: write-latency
  when: p95_ms > 50
- name: silent-bikes
  when: silent_share > 0.03
