CREATE TABLE events (
  id serial PRIMARY KEY,
  carrier_ref text UNIQUE NOT NULL,
  parcel_id int NOT NULL,
  status text NOT NULL,
  seen_at timestamptz NOT NULL
);
