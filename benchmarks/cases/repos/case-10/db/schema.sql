CREATE TABLE tickets (
  id bigint PRIMARY KEY,
  team_id bigint NOT NULL,
  subject text NOT NULL,
  state text NOT NULL,
  updated_at timestamptz NOT NULL
);
