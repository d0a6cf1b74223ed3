-- Fails if the database's encoding lacks one of the text's characters.
SELECT $1::text
