CREATE TABLE orders (
  id bigint PRIMARY KEY,
  customer_id bigint NOT NULL,
  merchant_id bigint NOT NULL,
  total_cents bigint NOT NULL,
  settled_at timestamptz
);
CREATE INDEX orders_customer_idx ON orders (customer_id);
CREATE INDEX orders_merchant_settled_idx ON orders (merchant_id, settled_at);
