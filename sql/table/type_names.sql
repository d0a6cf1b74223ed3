-- The names of the types in $1, in order, for casts that cut nothing off.
SELECT format_type(type, -1) FROM unnest($1::oid[]) WITH ORDINALITY list (type, place) ORDER BY place
