SELECT origin FROM tranche.tranche_request WHERE request_id = $1
