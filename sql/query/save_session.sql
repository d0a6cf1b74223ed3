-- The settings that a script could change, for restore_session.sql.
SELECT json_object_agg(name, setting)
FROM (SELECT name, setting FROM pg_catalog.pg_settings WHERE context IN ('user', 'superuser')
      UNION ALL
      SELECT 'role', current_setting('role')) AS settings
