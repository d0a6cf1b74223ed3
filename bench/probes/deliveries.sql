SET search_path = tranche;
INSERT INTO tranche_file (
    job_name, scope, job_instance_id, job_execution_id, parameter, name, stamp, size, head, stored, digest, sample, loads,
    state, skips)
SELECT job_name, scope, -id, -id, parameter, CASE WHEN id % 2 = 0 THEN name ELSE name || id END, id, size, md5('head' || id),
       md5(id::text), md5(id::text), left(repeat(md5('sample' || id), 19), 600), loads, state, id % 10 = 0
FROM (SELECT * FROM tranche_file ORDER BY file_id LIMIT 1) AS first,
     generate_series((SELECT count(*) + 1 FROM tranche_file), :total) AS id;
