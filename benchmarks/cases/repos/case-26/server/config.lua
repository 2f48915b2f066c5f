return {
  tick_rate = 30,
  players = 16,
  rewind_ms = 200,
}
