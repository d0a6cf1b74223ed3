CREATE TABLE stores (
    id   int PRIMARY KEY,
    city text NOT NULL
);

CREATE TABLE sales (
    store_id int NOT NULL REFERENCES stores,
    total    numeric(10, 2) NOT NULL
);

INSERT INTO stores VALUES (1, 'Leeds'), (2, 'Porto'), (3, 'Turku');
INSERT INTO sales VALUES (1, 12.00), (2, 80.00);
