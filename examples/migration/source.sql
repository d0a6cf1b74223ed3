CREATE TABLE customer (
    cust_no   bigint PRIMARY KEY,
    cust_name text NOT NULL,
    mail      text
);

-- The numbers thin out, so ranges of equal width would hold very different numbers of rows.
INSERT INTO customer
SELECT n * n, 'Customer ' || n, ' Customer' || n || '@Example.com' FROM generate_series(1::bigint, 8000) AS n;
