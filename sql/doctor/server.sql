SELECT format('%s@%s:%s/%s', current_user, $1::text, $2::text, current_database()),
       current_setting('server_version'), pg_backend_pid()
