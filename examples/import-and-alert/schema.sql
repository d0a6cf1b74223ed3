CREATE TABLE payments (id bigint PRIMARY KEY, amount numeric(12, 2) NOT NULL);
CREATE TABLE alerts (execution_id bigint, file text, raised_at timestamptz DEFAULT now());
