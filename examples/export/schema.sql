CREATE TABLE orders (
    id       bigint PRIMARY KEY,
    day      date NOT NULL,
    customer text NOT NULL,
    total    numeric(10, 2) NOT NULL,
    note     text
);

INSERT INTO orders VALUES
    (1, '2026-03-30', 'Harbour Books', 18.00, NULL),
    (2, '2026-03-31', 'Mill Lane Café', 240.50, 'Ring twice, then wait'),
    (3, '2026-03-31', 'Harbour Books', 7.25, NULL),
    (4, '2026-03-31', 'North Cycles', 1299.00, E'Two boxes\nmarked "fragile"');
