-- Which of the server's sessions answers. A pooler that keeps a client on one session once it has seen a SET does so
-- from here on; this one changes nothing for the pool's other clients.
SET client_encoding = 'UTF8';
SELECT pg_backend_pid()
