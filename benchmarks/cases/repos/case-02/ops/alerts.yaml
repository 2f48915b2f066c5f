- name: disk
  when: disk_used > 0.8
- name: replication
  when: lag_seconds > 60
- name: connections
  when: connections > 180
