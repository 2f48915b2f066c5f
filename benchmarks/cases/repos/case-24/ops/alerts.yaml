- name: planner-feed
  when: minutes_since_update > 15
- name: wall-screen
  when: minutes_offline > 10
