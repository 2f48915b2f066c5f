CREATE TABLE invoices (
  id bigserial PRIMARY KEY,
  account_id bigint NOT NULL,
  number bigint NOT NULL,
  total numeric(12, 2) NOT NULL,
  pdf bytea NOT NULL
);
CREATE INDEX ON invoices (number);
