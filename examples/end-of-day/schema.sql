CREATE TABLE trades (
    id bigint PRIMARY KEY,
    day date NOT NULL,
    amount numeric(12, 2) NOT NULL,
    settled boolean NOT NULL DEFAULT false
);
INSERT INTO trades (id, day, amount)
SELECT id, date '2026-01-30' + id % 2, id / 4.0 FROM generate_series(1, 2400) AS id;
