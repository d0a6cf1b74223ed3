-- Puts back those settings in $1, from save_session.sql, that have changed.
SELECT set_config(saved.key, saved.value, false)
FROM json_each_text($1::json) AS saved
LEFT JOIN pg_catalog.pg_settings AS now ON now.name = saved.key
WHERE saved.value <> coalesce(now.setting, current_setting(saved.key))
  AND saved.key NOT LIKE 'transaction\_%'
